import * as is from '../../base/checks.js';
import { repeatPlainly } from '../../core/call/repeat.js';
import type { ClientSettings } from '../../features/options.js';
import { bareFetchTransport } from '../../http/fetch/bare-fetch.js';
import { assembleClient, type Part } from './assemble.js';
import type { LiteClientFor, LiteClientOptions } from './lite-types.js';
import { AUTH, KEYS, STORE } from './parts.js';

/**
 * Makes a client with calls, retries, keys, `auth` and plugins, for a page where bytes count.
 * @typeParam Paths The `paths` type that openapi-typescript generates, to check each call against.
 * @throws TypeError that names a bad option.
 */
export function createClient<Paths = unknown>(options?: LiteClientOptions): LiteClientFor<Paths>;
export function createClient(options?: LiteClientOptions): object {
  const parts = [AUTH, KEYS, STORE, NO_RESERVE, NO_INTENTS];
  return assembleClient({ parts, transport: bareFetchTransport, repeat: repeatPlainly }, options);
}

// Each of these stands in for a part that is left out, so that its option is not ignored in silence.

const NO_RESERVE: Part = { check: refuseReserve, run: ({ settings }) => refuseReserve(settings) };

const NO_INTENTS: Part = {
  callOptions: { intent: { rule: is.anything, merge: () => refuseInLite('intent') } },
};

function refuseReserve({ idempotency }: ClientSettings): undefined {
  if (idempotency.reserve) refuseInLite('idempotency.reserve');
}

function refuseInLite(name: string): never {
  return is.refuse(`${name} is not in surefetch/lite. Import createClient from 'surefetch'.`);
}
