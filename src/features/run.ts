import type { Call } from '../core/call/call.js';
import type { Result } from '../core/call/hooks.js';
import { refuseWithout } from '../core/options/part.js';
import type { Intents } from './intents/intents.js';
import { runPlain } from './keys/plain.js';
import { type KeyPlan, planKey } from './keys/plan.js';
import type { ClientSettings } from './options.js';
import { withCoverage } from './writes/reconciler.js';

/** The slots that `withIntents` fills. */
export interface IntentSlots {
  createIntents(settings: ClientSettings): Intents;
  /** Runs a call whose key comes from the store or the server. It returns `undefined` for any other. */
  runWithIssuedKey(call: Call<ClientSettings>, plan: KeyPlan): Promise<Result> | undefined;
}

/** @throws TypeError if `idempotency.reserve` is set without `withIntents`. */
export function intentSlotsOf({ parts, idempotency }: ClientSettings): Partial<IntentSlots> {
  const slots = parts as Partial<IntentSlots>;
  if (idempotency.reserve && !slots.createIntents) refuseWithout('withIntents', 'idempotency.reserve');
  return slots;
}

/**
 * Gives a call its key, if it has one, and runs it.
 * @throws TypeError for a caller's mistake, with nothing sent.
 */
export function run(given: Call<ClientSettings>): Promise<Result> {
  const call = withCoverage(given);
  const { runWithIssuedKey } = intentSlotsOf(call.settings);
  const plan = planKey(call);
  return runWithIssuedKey?.(call, plan) ?? runPlain(call, plan);
}
