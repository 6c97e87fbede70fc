export { checkIdempotency } from './testing/check-idempotency.js';
export { checkReconcile, type ReconcileReport } from './testing/check-reconcile.js';
export type { IdempotencyReport } from './testing/evidence.js';
export { type Fault, faulty } from './testing/faulty.js';
export { type IdempotentOptions, idempotent } from './testing/idempotent.js';
export { type PaginatedOptions, paginated } from './testing/paginated.js';
export type { Payloads as IdempotencyPayloads } from './testing/payloads.js';
export { problem } from './testing/problem.js';
export type { Resolver, ResolverInfo } from './testing/resolver.js';
