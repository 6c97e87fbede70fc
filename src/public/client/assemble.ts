import type { Slots } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import type { Result } from '../../core/call/hooks.js';
import type { Part, PartOf } from '../../core/options/part.js';
import { applyOptions, defaultSettings } from '../../core/options/settings.js';
import { authenticate } from '../../features/auth/auth.js';
import { AUTH_OPTIONS } from '../../features/auth/options.js';
import { checkClientHeaders, KEY_CALL_OPTIONS, KEY_OPTIONS } from '../../features/keys/options.js';
import { type ClientSettings, SETTINGS } from '../../features/options.js';
import { intentSlotsOf, run } from '../../features/run.js';
import { STORE_OPTIONS } from '../../features/store-option.js';

/** All that tells one entry point's client from another's. */
export interface Blueprint extends Pick<Slots, 'transport' | 'repeat'> {
  readonly use?: readonly Part[];
  /** The client's members besides its verbs and `intents`. */
  members?(settings: ClientSettings): object;
}

/** @throws TypeError that names a bad option. */
export function assembleClient(
  { transport, repeat, use = [], members }: Blueprint,
  options?: object,
): object {
  const base: PartOf<Slots> = {
    name: 'base',
    options: { ...AUTH_OPTIONS, ...KEY_OPTIONS, ...STORE_OPTIONS },
    callOptions: KEY_CALL_OPTIONS,
    provides: { transport, repeat, authenticate },
  };
  // The base part adds all that `ClientSettings` has beyond the defaults.
  return derive(applyOptions(defaultSettings(), { use: [base, ...use] }) as ClientSettings, options, members);
}

function derive(
  base: ClientSettings,
  clientOptions: object | undefined,
  members: Blueprint['members'],
): object {
  const settings = applyOptions(base, clientOptions, false);
  checkClientHeaders(settings);
  const { createIntents } = intentSlotsOf(settings);

  // These are not async functions, because each waiting call of a large batch would keep their frames.
  const request = (method: string, path: string | URL, options?: object): Promise<Result> => {
    try {
      return run(createCall(applyOptions(settings, options), method, path));
    } catch (mistake) {
      return Promise.reject(mistake);
    }
  };
  const verb = (method: string) => (path: string | URL, options?: object) =>
    request(method, path, options).then(dataOf);
  return {
    get: verb('GET'),
    head: verb('HEAD'),
    options: verb('OPTIONS'),
    post: verb('POST'),
    put: verb('PUT'),
    patch: verb('PATCH'),
    delete: verb('DELETE'),
    request,
    extend: (options: object) => derive(settings, options, members),
    ...(createIntents && { intents: createIntents(settings) }),
    [SETTINGS]: settings,
    ...members?.(settings),
  };
}

const dataOf = ({ data }: Result): unknown => data;
