import { surefetch } from '../clients.js';
import { cpuPerCall, expectEqual, interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { ratio, under } from '../report.js';

const PAYMENT = {
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify({ amount: 4200, currency: 'EUR', reference: 'invoice 2291' }),
};

/** Octokit, Stripe and OpenAI call `fetch` in the first way, and openapi-fetch and axios in the second. */
const CALL_STYLES = {
  'a URL and init': (send, url, init) => send(url, init),
  'a Request': (send, url, init) => send(new Request(url, init)),
};

export default async function sdk({ url, quick }) {
  const [rounds, warmMs, measureMs] = quick ? [1, 100, 100] : [5, 2500, 2000];
  const rows = [];
  for (const style of Object.keys(CALL_STYLES)) {
    const [ours, global] = await interleave(['toFetch', 'fetch'], rounds, (name) =>
      runJob(import.meta.url, 'measureFetch', { name, style, url, warmMs, measureMs }),
    );
    rows.push(ratio(`CPU of toFetch / global fetch, given ${style}`, ours.cpu, global.cpu, 'µs', under(1)));
  }
  return { rows };
}

export async function measureFetch({ name, style, url, warmMs, measureMs }) {
  const { toFetch } = await import('../../../dist/fetch.js');
  const send = name === 'fetch' ? fetch : toFetch(await surefetch(url));
  async function call(index) {
    const [path, init] = index % 2 ? ['orders', PAYMENT] : ['orders/1042'];
    const response = await CALL_STYLES[style](send, `${url}/${path}`, init);
    expectEqual('the amount', (await response.json()).amount, 4200);
  }
  await cpuPerCall(warmMs, call);
  return cpuPerCall(measureMs, call);
}
