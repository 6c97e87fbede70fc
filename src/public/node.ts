// What Node loads as `surefetch`. Its default transport is the dispatcher.
import type { ClientOptions } from '../features/options.js';
import { nodeTransport } from '../http/dispatcher/transports.js';
import { createFullClient } from './client/client.js';
import type { ClientFor } from './client/types.js';

export * from './client/full-exports.js';

/**
 * Makes a client. It starts nothing, so it is safe at the top of a module in any runtime.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: ClientOptions): ClientFor<Paths>;
export function createClient(options?: ClientOptions): object {
  return createFullClient(nodeTransport, options);
}
