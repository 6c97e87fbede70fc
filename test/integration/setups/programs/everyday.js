// What an application does every day. It all takes and gives JSON, and the tests judge the results.
import { createClient, memoryStore } from 'surefetch';
import { summarize } from '../../runtimes/programs/summarize.js';

export const payment = (reference) => ({ amount: 1200, currency: 'EUR', reference });

export function connect(options) {
  return createClient({
    auth: ({ scope }) => `Bearer ${scope}`,
    store: memoryStore(),
    idempotency: { retention: 24 * 3600_000 },
    retry: { baseDelay: 1, maxDelay: 20 },
    ...options,
  });
}

export function receipt(reference) {
  const form = new FormData();
  form.append('reference', reference);
  // jest-fixed-jsdom leaves a File that its FormData does not know, and React Native ignores the third argument.
  const file = File.prototype instanceof Blob ? new File(['scanné'], 'scan.txt') : new Blob(['scanné']);
  form.append('file', file, 'scan.txt');
  return form;
}

export async function everyday(options) {
  const api = connect(options);
  const post = (path, options) => summarize(api.request('POST', path, options));
  const twice = async (call) => [await call(), await call()];
  const blob = () => new Blob([JSON.stringify(payment('blob'))], { type: 'application/json' });
  return {
    json: await post('payments', { json: payment('café') }),
    form: await post('receipts', { body: receipt('form') }),
    blob: await twice(() => post('payments', { body: blob(), intent: 'blob' })),
    intent: await twice(() => post('payments', { json: payment('intent'), intent: 'pay' })),
    formIntent: await twice(() => post('receipts', { body: receipt('form-intent'), intent: 'upload' })),
    problem: await post('payments', { json: { ...payment('refused'), amount: -1 } }),
    walk: await api
      .paginate('orders', { query: { limit: 2 } })
      .toArray()
      .catch(String),
  };
}
