// What Node loads as `surefetch`: the main entry, with the dispatcher as its default transport.
import type { ClientOptions } from '../features/options.js';
import { nodeTransport } from '../http/dispatcher/default-transport.js';
import { createClientOn } from './client/client.js';
import type { ClientFor } from './client/types.js';

export * from './index.js';

/**
 * Makes a client. It starts nothing, so it is safe at the top of a module in any runtime.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: ClientOptions): ClientFor<Paths>;
export function createClient(options?: ClientOptions): object {
  return createClientOn(nodeTransport, options);
}
