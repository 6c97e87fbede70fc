// What Node loads as `surefetch/lite`. Its default transport is the dispatcher.
import { nodeTransport } from '../http/dispatcher/transports.js';
import { createLiteClient } from './client/lite.js';
import type { LiteClientFor, LiteClientOptions } from './client/lite-types.js';

export * from './lite.js';

/**
 * Makes a small client with calls, retries, keys and `auth`. Other features are parts that you pass in `use`.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: LiteClientOptions): LiteClientFor<Paths>;
export function createClient(options?: LiteClientOptions): object {
  return createLiteClient(nodeTransport, options);
}
