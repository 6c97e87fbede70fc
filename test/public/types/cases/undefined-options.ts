import { byCursor, byLink, byOffset, byPage, createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';

// An option that is `undefined` counts as not given, so exactOptionalPropertyTypes must let it through.
declare function maybe<Value>(value: Value): Value | undefined;
const text = maybe('text');
const number = maybe(1);

const api = createClient({
  baseUrl: process.env.API_URL,
  scope: text,
  retry: { limit: number },
  idempotency: { retention: number },
});
api.post('payments', { signal: maybe(new AbortController().signal), intent: text, query: maybe({ a: 1 }) });
api.paginate('orders', { from: text, style: byCursor({ param: text }) });
byLink({ next: text });
byOffset({ param: text });
byPage({ first: number });
createOutbox(api, { concurrency: number }).add('POST', 'payments', { lane: text, timeout: number });
