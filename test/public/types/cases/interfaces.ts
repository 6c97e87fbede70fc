import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';

// An interface has no index signature, so a plain `Record<string, …>` would refuse each of these.
interface Filters {
  status?: 'open' | 'paid';
  tags: string[];
}
interface Ids {
  id: string;
}
interface Tracing {
  traceparent: string;
}
declare const query: Filters;
declare const params: Ids;
declare const headers: Tracing;

const api = createClient({ headers, auth: () => headers });
api.get('orders/{id}', { params, query, headers });
api.paginate('teams/{id}/orders', { params, query, headers });
createOutbox(api).add('POST', 'orders/{id}', { params, query, headers });

// @ts-expect-error '() => number' is not assignable
api.get('orders', { query: { created: Date.now } });
// @ts-expect-error 'null' is not assignable
api.get('orders/{id}', { params: { id: null } });
// @ts-expect-error 'string' is not assignable
api.get('orders', { query: 'status=open' });
// @ts-expect-error 'string[]' is not assignable
api.get('orders/{id}', { params: query.tags });
// @ts-expect-error 'Promise<Tracing>' is not assignable
api.extend({ headers: Promise.resolve(headers) });
// @ts-expect-error '() => Tracing' is not assignable
api.extend({ headers: () => headers });
