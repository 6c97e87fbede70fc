export { checkIdempotency, type IdempotencyPayloads } from './testing/check-idempotency.js';
export type { IdempotencyReport } from './testing/evidence.js';
export { type Fault, faulty } from './testing/faulty.js';
export { type IdempotentOptions, idempotent } from './testing/idempotent.js';
export { type PaginatedOptions, paginated } from './testing/paginated.js';
export { problem } from './testing/problem.js';
export type { Resolver, ResolverInfo } from './testing/resolver.js';
