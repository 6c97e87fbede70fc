import { sleep, within } from '../../base/limits.js';
import { ignore, quietly } from '../../base/quietly.js';
import { isStream } from '../../http/request/body.js';
import { chargeBudget, hasBudget, refillBudget } from '../../policy/budget.js';
import { decideRetry, mayBeOutage, type Situation } from '../../policy/decide.js';
import { isSafe } from '../../policy/methods.js';
import { authenticate } from '../attempt/attempt.js';
import { errorOf, type Report, type Verdict } from '../outcome/report.js';
import { eventOf } from './call.js';
import { type CallState, keyTimeLeftOf } from './state.js';

const NOT_APPLIED_ADVICE = '. To retry a write that has no key after this, set retry: { notApplied: true }';

/** After a failed attempt: resolves to `'again'` once the next one is due, or to the call's last report. */
export async function retryOrEnd(
  state: CallState,
  report: Report,
  verdict: Verdict,
): Promise<Report | 'again'> {
  const { call, request, guard, admission } = state;
  const { settings, limits } = call;
  const situation = recordFailure(state, report, verdict);
  if (isStream(request.body.payload)) {
    // A stream cannot be sent again. Renew the credentials anyway, so that the next call gets no 401.
    if (verdict.diagnosis === 'unauthorized') await authenticate(state, { ...call, request }).catch(ignore);
    return report;
  }

  const retry = decideRetry(situation, settings.retry, Math.random());
  if (!retry) {
    const needsOnlyTheOption =
      !situation.repeatable &&
      report.outcome === 'not-applied' &&
      decideRetry({ ...situation, repeatable: true }, settings.retry, 0);
    if (needsOnlyTheOption) verdict.failure.message += NOT_APPLIED_ADVICE;
    return report;
  }

  const { delayMs, cost } = retry;
  const next = { attempt: report.attempts + 1, delayMs, after: verdict };
  const held = guard && delayMs > 0 && (await within(limits, guard(next)));
  if (held) return { ...report, held };

  state.retryCost = cost;
  state.retries = situation.retries + (cost === 'free' ? 0 : 1);
  quietly(() =>
    settings.onRetry?.({
      ...eventOf(call, report.attempts),
      delay: delayMs,
      error: errorOf(call, report, verdict.failure),
    }),
  );
  await sleep(limits, delayMs);
  // A queued call that reaches its deadline ends with its last response, which says more than a timeout.
  return !admission || (await admission.waitForNextTurn()) ? 'again' : report;
}

export function recordSuccess({ call, admission }: CallState): void {
  admission?.recordSuccess();
  refillBudget(call.settings.shared.budget, call.url.origin);
}

/** Tells the rate-limit queue and the retry budget of a failure. Returns what `decideRetry` needs to know. */
function recordFailure(state: CallState, { outcome, lost, attempts }: Report, verdict: Verdict): Situation {
  const { call, request, retries } = state;
  const { retry, shared } = call.settings;
  const isHarmless = !call.writes || !!call.key || call.idempotent || isSafe(request.method);
  const alone: Situation = {
    diagnosis: verdict.diagnosis,
    askedMs: verdict.askedMs,
    repeatable: isHarmless || (outcome === 'not-applied' && !!retry.notApplied),
    lost,
    attempts,
    retries,
    hasBudget: true,
    timeLeftMs: Math.min(call.limits.endsAt - performance.now(), keyTimeLeftOf(state)),
  };
  const situation = state.admission?.recordFailure(verdict, alone) ?? alone;
  if (state.retryCost === 'budget' && mayBeOutage(situation) && !situation.othersGetThrough)
    chargeBudget(shared.budget, call.url.origin);
  return { ...situation, hasBudget: hasBudget(shared.budget, call.url.origin) };
}
