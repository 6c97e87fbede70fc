import * as is from '../../base/checks.js';
import type { Option } from '../../base/option-table.js';
import type { Call } from '../../core/call.js';
import type { Result } from '../../core/hooks.js';
import { repeatPlainly } from '../../core/repeat.js';
import { applyClientOptions, defaultSettings } from '../../core/settings.js';
import { authenticate } from '../../features/auth/auth.js';
import { AUTH_OPTIONS } from '../../features/auth/options.js';
import {
  checkClientHeaders,
  KEY_CALL_OPTIONS,
  KEY_OPTIONS,
  type KeySettings,
} from '../../features/keys/options.js';
import { planKey } from '../../features/keys/plan.js';
import { runPlain } from '../../features/keys/run.js';
import { SETTINGS } from '../../features/options.js';
import { bareFetchTransport } from '../../http/fetch/bare-fetch.js';
import type { LiteClientFor, LiteClientOptions } from './lite-types.js';
import { verbsOf } from './verbs.js';

/**
 * Makes a client with calls, retries, keys, `auth` and plugins, for a page where bytes count.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: LiteClientOptions): LiteClientFor<Paths>;
export function createClient(options?: LiteClientOptions): object {
  const defaults = defaultSettings<KeySettings>({
    options: { ...AUTH_OPTIONS, ...KEY_OPTIONS, store: leftOut('store') },
    callOptions: { ...KEY_CALL_OPTIONS, intent: leftOut('intent') },
    transport: bareFetchTransport,
    authenticate,
    repeat: repeatPlainly,
  });
  return derive(defaults, options);
}

function derive(base: KeySettings, options?: LiteClientOptions): object {
  const settings = applyClientOptions(base, options);
  checkClientHeaders(settings);
  refuseReserve(settings);
  return {
    ...verbsOf(settings, run),
    extend: (options: LiteClientOptions) => derive(settings, options),
    [SETTINGS]: settings,
  };
}

function run(call: Call<KeySettings>): Promise<Result> {
  refuseReserve(call.settings);
  return runPlain(call, planKey(call));
}

function leftOut(name: string): Option {
  return { rule: is.anything, merge: () => refuseInLite(name) };
}

function refuseReserve({ idempotency }: KeySettings): void {
  if (idempotency.reserve) refuseInLite('idempotency.reserve');
}

function refuseInLite(name: string): never {
  return is.refuse(`${name} is not in surefetch/lite. Import createClient from 'surefetch'.`);
}
