// What each runtime is asked to do. It all takes and gives JSON, and the tests judge the results.
import { createClient, defineProblem, memoryStore } from 'surefetch';
import { summarize } from './summarize.js';

// At the top level, where workerd forbids timers, random numbers and I/O.
const client = createClient({
  auth: ({ scope }) => `Bearer ${scope}`,
  store: memoryStore(),
  idempotency: { retention: 24 * 3600_000 },
  retry: { baseDelay: 1, maxDelay: 20 },
});
const OutOfCredit = defineProblem('https://api.example.com/problems/out-of-credit');

export const scenarios = {
  /** Makes the calls one after another, each given as `[method, path, options]`. */
  async calls({ options, calls }) {
    const api = client.extend(options);
    const results = [];
    for (const call of calls) results.push(await summarize(api.request(...call)));
    return results;
  },

  async overspend({ options }) {
    const json = { amount: 2_000_000, currency: 'EUR', reference: 'A' };
    const error = await client.post('payments', { ...options, json }).catch((error) => error);
    return { matches: error instanceof OutOfCredit, outcome: error.outcome, extensions: error.extensions };
  },

  upload({ options }) {
    const body = new FormData();
    body.set('reference', 'R');
    body.set('file', new File(['scanned'], 'scan.txt'));
    return summarize(client.request('POST', 'receipts', { ...options, body }));
  },

  walk: ({ options }) => client.paginate('orders', { ...options, query: { limit: 100 } }).toArray(),

  /** Logs a failure in the ways that applications do. */
  async logFailure({ options }) {
    const query = { token: 'hush-query' };
    const call = client.post('payments', { ...options, scope: 'hush-token', query, json: ['hush-body'] });
    await call.catch((error) => {
      console.log(error);
      console.error(error);
      console.log({ error }, error.stack, JSON.stringify(error));
    });
    return summarize(call);
  },
};
