// A user's program, run where nothing but the package and its dependencies is installed.
const [loader, baseUrl, tenant] = process.argv.slice(2);
const load = (name) => (loader === 'require' ? require(name) : import(name));

async function main() {
  const { createClient, memoryStore, ProblemError } = await load('surefetch');
  const { createOutbox } = await load('surefetch/outbox');
  for (const store of ['sqlite', 'postgres', 'indexeddb']) await load(`surefetch/${store}`);

  const api = createClient({
    baseUrl,
    auth: () => `Bearer ${tenant}`,
    idempotency: { retention: 3600_000 },
    store: memoryStore(),
    scope: tenant,
  });
  const json = { amount: 100, currency: 'EUR', reference: 'order-1' };
  const { attempts, replayed } = await api.request('POST', 'payments', { json });

  // An error made by one entry is an instance of another's class only if they share their chunks.
  let parkedWithProblemError = false;
  const outbox = createOutbox(api, {
    onParked({ error }) {
      parkedWithProblemError = error instanceof ProblemError;
    },
  });
  await outbox.add('POST', 'payments', { json: {} });
  await outbox.flush();
  const { outcomeOf, toFetch } = await load('surefetch/fetch');
  const fetchOutcome = outcomeOf(await toFetch(api)(`${baseUrl}/payments`, { method: 'POST' }));
  const oneCopy = require('surefetch').createClient === (await import('surefetch')).createClient;
  console.log(JSON.stringify({ attempts, replayed, parkedWithProblemError, fetchOutcome, oneCopy }));
}

main();
