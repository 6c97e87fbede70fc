import type { Call } from '../core/call.js';
import type { Result } from '../core/hooks.js';
import { runUnderIntent } from './intents/run.js';
import { planKey } from './keys/plan.js';
import { reserveUrlOf, runReserved } from './keys/reserve.js';
import { runPlain } from './keys/run.js';
import type { ClientSettings } from './options.js';

/**
 * Runs a call by way of the feature that gives its key.
 * @throws TypeError for a caller's mistake, with nothing sent, and otherwise a `RequestError`.
 */
export function runAnyCall(call: Call<ClientSettings>): Promise<Result> {
  const plan = planKey(call);
  if (plan.source !== 'none' && call.settings.idempotency.reserve) reserveUrlOf(call);
  if (plan.source === 'intent') return runUnderIntent(call);
  return plan.source === 'server' ? runReserved(call) : runPlain(call, plan);
}
