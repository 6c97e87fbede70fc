// Prints what Workers forbid at the top of a module, as used at start-up and then in a call.
// ky loads unwatched: it builds a Request to detect streams, and Node's Request holds a controller.
import 'ky';

const used = [];

function watch(owner, name) {
  const note = (trap) => {
    return (...args) => {
      used.push(name);
      return Reflect[trap](...args);
    };
  };
  owner[name] = new Proxy(owner[name], { apply: note('apply'), construct: note('construct') });
}

const answer = new Response(null, { status: 204 });
globalThis.fetch = async () => answer;
for (const name of ['setTimeout', 'setInterval', 'setImmediate', 'AbortController', 'fetch']) {
  watch(globalThis, name);
}
watch(Math, 'random');
watch(crypto, 'getRandomValues');
watch(crypto, 'randomUUID');

const { createClient, defineProblem, memoryStore } = await import('surefetch');
const options = { baseUrl: 'https://api.test', idempotency: true, store: memoryStore(), auth: () => 'a' };
const api = createClient(options).extend({ scope: 'ada' });
defineProblem('tag:api.test,2030:late');
const atStartup = used.splice(0);

await api.post('orders');
console.log(JSON.stringify({ atStartup, inCall: used }));
