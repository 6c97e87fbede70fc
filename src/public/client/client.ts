import { repeatByPRetry } from '../../core/call/p-retry.js';
import type { ClientOptions } from '../../features/options.js';
import { fetchTransport } from '../../http/fetch/fetch.js';
import type { Transport } from '../../http/transport.js';
import { assembleClient } from './assemble.js';
import { AUTH, INTENTS, KEYS, PAGINATION, RESERVE, STORE } from './parts.js';
import type { ClientFor } from './types.js';

/**
 * Makes a client. It starts nothing, so it is safe at the top of a module in any runtime.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: ClientOptions): ClientFor<Paths>;
export function createClient(options?: ClientOptions): object {
  return createClientOn(fetchTransport, options);
}

/** The client with every part. `transport` is for the calls that name none. */
export function createClientOn(transport: Transport, options?: ClientOptions): object {
  const parts = [AUTH, KEYS, STORE, RESERVE, INTENTS, PAGINATION];
  return assembleClient({ parts, transport, repeat: repeatByPRetry }, options);
}
