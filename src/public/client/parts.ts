import { AUTH_OPTIONS } from '../../features/auth/options.js';
import { createIntents } from '../../features/intents/intents.js';
import { INTENT_CALL_OPTIONS, STORE_OPTIONS } from '../../features/intents/options.js';
import { runUnderIntent } from '../../features/intents/under-intent.js';
import { checkClientHeaders, KEY_CALL_OPTIONS, KEY_OPTIONS } from '../../features/keys/options.js';
import { reserveUrlOf, runReserved } from '../../features/keys/reserve.js';
import { type PaginateOptions, paginate } from '../../features/pagination/paginate.js';
import type { Part } from './assemble.js';

export const AUTH: Part = { options: AUTH_OPTIONS };

export const KEYS: Part = { options: KEY_OPTIONS, callOptions: KEY_CALL_OPTIONS, check: checkClientHeaders };

export const STORE: Part = { options: STORE_OPTIONS };

/** It goes before `INTENTS`, so that a bad `idempotency.reserve` is refused before an intent is stored. */
export const RESERVE: Part = {
  run(call, { source }) {
    if (source !== 'none' && call.settings.idempotency.reserve) reserveUrlOf(call);
    return source === 'server' ? runReserved(call) : undefined;
  },
};

export const INTENTS: Part = {
  callOptions: INTENT_CALL_OPTIONS,
  run: (call, { source }) => (source === 'intent' ? runUnderIntent(call) : undefined),
  members: (settings) => ({ intents: createIntents(settings) }),
};

export const PAGINATION: Part = {
  members: (settings) => ({
    paginate: (path: string | URL, options?: PaginateOptions) => paginate(settings, path, options),
  }),
};
