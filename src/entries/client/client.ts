import { repeatByPRetry } from '../../core/p-retry.js';
import { applyClientOptions, defaultSettings } from '../../core/settings.js';
import { authenticate } from '../../features/auth/auth.js';
import { AUTH_OPTIONS } from '../../features/auth/options.js';
import { createIntents } from '../../features/intents/intents.js';
import { INTENT_CALL_OPTIONS, STORE_OPTIONS } from '../../features/intents/options.js';
import { checkClientHeaders, KEY_CALL_OPTIONS, KEY_OPTIONS } from '../../features/keys/options.js';
import { type ClientOptions, type ClientSettings, SETTINGS } from '../../features/options.js';
import { type PaginateOptions, paginate } from '../../features/pagination/paginate.js';
import { runAnyCall } from '../../features/run.js';
import { fetchTransport } from '../../http/fetch/fetch.js';
import type { Transport } from '../../http/transport.js';
import type { ClientFor } from './types.js';
import { verbsOf } from './verbs.js';

/**
 * Makes a client. It starts nothing, so it is safe at the top of a module in any runtime.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: ClientOptions): ClientFor<Paths>;
export function createClient(options?: ClientOptions): object {
  return createClientOn(fetchTransport, options);
}

/** The core with every feature. `transport` is for the calls that name none. */
export function createClientOn(transport: Transport, options?: ClientOptions): object {
  const defaults = defaultSettings<ClientSettings>({
    options: { ...AUTH_OPTIONS, ...KEY_OPTIONS, ...STORE_OPTIONS },
    callOptions: { ...KEY_CALL_OPTIONS, ...INTENT_CALL_OPTIONS },
    transport,
    authenticate,
    repeat: repeatByPRetry,
  });
  return derive(defaults, options);
}

function derive(base: ClientSettings, options?: ClientOptions): object {
  const settings = applyClientOptions(base, options);
  checkClientHeaders(settings);
  return {
    ...verbsOf(settings, runAnyCall),
    paginate: (path: string | URL, options?: PaginateOptions) => paginate(settings, path, options),
    extend: (options: ClientOptions) => derive(settings, options),
    intents: createIntents(settings),
    [SETTINGS]: settings,
  };
}
