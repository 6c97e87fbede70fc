import { fetchTransport } from '../http/fetch/exchange.js';
import { createLiteClient } from './client/lite.js';
import type { LiteClientFor, LiteClientOptions } from './client/lite-types.js';

export { withIntents } from '../features/intents/part.js';
export { withPlugins } from '../features/plugins/part.js';
export { withRateLimits } from '../features/rate-limits/part.js';
export { withReconcile } from '../features/reconcile/part.js';
export { withStreams } from '../features/streams/part/part.js';
export * from './client/common.js';
export { paginate } from './client/lite-paginate.js';
export type {
  LiteCallOptions,
  LiteClient,
  LiteClientOptions,
  LiteOpenApiClient,
} from './client/lite-types.js';

/**
 * Makes a small client with calls, retries, keys and `auth`. Other features are parts that you pass in `use`.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: LiteClientOptions): LiteClientFor<Paths>;
export function createClient(options?: LiteClientOptions): object {
  return createLiteClient(fetchTransport, options);
}
