import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { createCall } from '../../core/call.js';
import { runCall } from '../../core/run.js';
import { applyClientOptions, applyOptions, defaultSettings, type Settings } from '../../core/settings.js';
import { createIntents } from '../../features/intents/intents.js';
import type { CallOptions, ClientOptions } from '../../features/options.js';
import { type PaginateOptions, paginate } from '../../features/pagination/paginate.js';
import { isReplay } from '../../policy/classify.js';
import type { Client, ClientFor, Result } from './types.js';

/** The key under which a client shows its settings to the outbox and the testing kit. */
const SETTINGS = Symbol('surefetch.settings');

/**
 * Makes a client. It starts nothing, so it is safe at the top of a module in any runtime.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: ClientOptions): ClientFor<Paths>;
export function createClient(options?: ClientOptions): object {
  return clientOf(applyClientOptions(defaultSettings(), options));
}

function clientOf(settings: Settings): Client {
  const verb = (method: string) => async (path: string | URL, options?: CallOptions) =>
    (await runCall(createCall(applyOptions(settings, options), method, path))).data;

  const client = {
    get: verb('GET'),
    head: verb('HEAD'),
    options: verb('OPTIONS'),
    post: verb('POST'),
    put: verb('PUT'),
    patch: verb('PATCH'),
    delete: verb('DELETE'),
    async request(method: string, path: string | URL, options?: CallOptions): Promise<Result<unknown>> {
      const call = createCall(applyOptions(settings, options), method, path);
      const { data, head } = await runCall(call);
      const { status, headers, header } = head;
      return {
        data,
        status,
        headers,
        attempts: call.attempts,
        idempotencyKey: call.key,
        replayed: isReplay(header),
      };
    },
    paginate: (path: string | URL, options?: PaginateOptions) => paginate(settings, path, options),
    extend: (options: ClientOptions) => clientOf(applyClientOptions(settings, options)),
    intents: createIntents(settings),
    [SETTINGS]: settings,
  };
  // The data is `unknown` here. The overloads give it the type that the caller or a schema states.
  return client as Client;
}

/** @throws TypeError if `api` is not a client. */
export function settingsOf(api: object): Settings {
  return (
    (membersOf(api) as { [SETTINGS]?: Settings })[SETTINGS] ??
    refuse('api must be a client from createClient.')
  );
}
