import { text } from '../../base/checks.js';
import type { Part, PartOf } from '../../core/options/part.js';
import { reserveUrlOf, runReserved } from '../keys/reserve.js';
import type { IntentSlots } from '../run.js';
import { createIntents } from './intents.js';
import { runUnderIntent } from './under-intent.js';

const part: PartOf<IntentSlots> = {
  name: 'withIntents',
  callOptions: { intent: { rule: text } },
  provides: {
    createIntents,
    runWithIssuedKey(call, { source }) {
      // A bad `idempotency.reserve` is rejected before an intent is stored.
      if (source !== 'none' && call.settings.idempotency.reserve) reserveUrlOf(call);
      if (source === 'intent') return runUnderIntent(call);
      return source === 'server' ? runReserved(call) : undefined;
    },
  },
};

/** Adds `intent`, `api.intents` and `idempotency.reserve` to a lite client. */
export const withIntents: Part = part;
