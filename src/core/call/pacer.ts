import { sleep, within } from '../../base/limits.js';
import { isPromise } from '../../base/promises.js';
import { ignore, quietly } from '../../base/quietly.js';
import type { Awaitable } from '../../base/types.js';
import { Admission } from '../../features/rate-limits/admission.js';
import { isStream } from '../../http/request/body.js';
import { chargeBudget, hasBudget, refillBudget } from '../../policy/budget.js';
import { decideRetry, type Retry, type Situation } from '../../policy/decide.js';
import { isIdempotent } from '../../policy/methods.js';
import type { Attempts } from '../attempt/attempts.js';
import { errorOf, type Report, type Verdict } from '../outcome/report.js';
import { type Call, eventOf } from './call.js';
import type { Guard } from './guard.js';

const NOT_APPLIED_HINT = '. To retry a write that has no key after this, set retry: { notApplied: true }';

/** Says whether a call gets another attempt, and waits until that is due. */
export class Pacer {
  /** A call with a guard has none: its caller bounds its sends, and has a place of its own to wait. */
  readonly admission: Admission | undefined;

  readonly #call: Call;
  readonly #attempts: Attempts;
  readonly #guard: Guard | undefined;
  /** The retries that count towards `retry.limit`. Those after a refusal do until the line moves. */
  #retries = { failed: 0, refused: 0 };
  /** Of the attempt in hand, if it is a retry. */
  #cost: Retry['cost'] | undefined;

  constructor(call: Call, attempts: Attempts, guard: Guard | undefined) {
    this.admission = guard ? undefined : new Admission(call);
    this.#call = call;
    this.#attempts = attempts;
    this.#guard = guard;
  }

  /** What to wait for, if other calls to the same route are waiting for a rate limit. */
  beforeFirstAttempt(): Promise<unknown> | undefined {
    return this.admission?.waitForFirstTurn();
  }

  /** The report that the call ends with, or `'again'` once its next attempt is due. */
  afterAttempt(report: Report): Awaitable<Report | 'again'> {
    const { success, verdict, failure } = report;
    if (success) {
      const { budget } = this.#call.settings.shared;
      this.admission?.recordSuccess();
      if (budget.size > 0) refillBudget(budget, this.#call.url.origin);
    }
    // What failed off the wire, such as `auth` or a plugin, is never retried.
    return verdict && failure === verdict.failure ? this.#afterFailure(report, verdict) : report;
  }

  release(): void {
    this.admission?.release();
  }

  async #afterFailure(report: Report, verdict: Verdict): Promise<Report | 'again'> {
    const call = this.#call;
    const { request } = this.#attempts;
    const situation = this.#recordFailure(report, verdict);
    if (isStream(request.body.payload)) {
      // It cannot go again, but the next call should not meet the same 401. This one reports its own failure.
      if (verdict.diagnosis === 'unauthorized')
        await this.#attempts.authenticate({ ...call, request }).catch(ignore);
      return report;
    }
    const retry = decideRetry(situation, call.settings.retry, Math.random());
    if (!retry) {
      if (needsOnlyTheOption(call, report, situation)) verdict.failure.message += NOT_APPLIED_HINT;
      return report;
    }

    const { delayMs, cost } = retry;
    const asked = delayMs > 0 && this.#guard?.({ attempt: report.attempts + 1, delayMs, after: verdict });
    const held = isPromise(asked) ? await within(call.limits, asked) : asked;
    if (held) return { ...report, held };

    this.#cost = cost;
    if (cost !== 'free') this.#retries[refusalOf(verdict) ? 'refused' : 'failed']++;
    quietly(() =>
      call.settings.onRetry?.({
        ...eventOf(call, report.attempts),
        delay: delayMs,
        error: errorOf(call, report, verdict.failure),
      }),
    );
    await sleep(call.limits, delayMs);
    // At the deadline a call in line ends with its last refusal, which says more than a timeout.
    const hasTurn = !this.admission || (await this.admission.waitForNextTurn());
    return hasTurn ? 'again' : report;
  }

  /** Tells the line and the budget of a failure, and gives what the decision on a retry rests on. */
  #recordFailure({ outcome, lost, attempts }: Report, verdict: Verdict): Situation {
    const call = this.#call;
    const { retry, reconcile, shared } = call.settings;
    const { diagnosis, askedMs } = verdict;
    const refusal = { askedMs, backoff: retry, random: Math.random() };
    const othersGetThrough = !!this.admission?.recordFailure(refusalOf(verdict), refusal);
    const waitsInLine = !!refusalOf(verdict) && !!this.admission?.isInLine;
    const lineIsMoving = waitsInLine && othersGetThrough;
    if (lineIsMoving) this.#retries.refused = 0;
    const retries = this.#retries.failed + this.#retries.refused;

    const mayBeOutage = diagnosis === 'transient' || (diagnosis === 'limited' && askedMs === undefined);
    if (this.#cost === 'budget' && mayBeOutage && !othersGetThrough)
      chargeBudget(shared.budget, call.url.origin);

    const isHarmless = !call.writes || !!call.key || isIdempotent(this.#attempts.request.method);
    return {
      diagnosis,
      repeatable: isHarmless || (outcome === 'not-applied' && !!(retry.notApplied || reconcile)),
      lost,
      lineIsMoving,
      othersGetThrough,
      // The attempts that a moving line made free say nothing of how long the server needs.
      attempts: waitsInLine ? retries + 1 : attempts,
      retries,
      hasBudget: hasBudget(shared.budget, call.url.origin),
      askedMs,
      timeLeftMs: Math.min(call.limits.endsAt - performance.now(), this.#attempts.keyTimeLeftMs()),
    };
  }
}

/** How a failure may be a limiter's doing. This sets the pace only: a 503 leaves a write in doubt all the same. */
function refusalOf({ diagnosis, evidence }: Verdict): 'rate limit' | 'unavailable' | undefined {
  if (diagnosis === 'limited') return 'rate limit';
  return diagnosis === 'transient' && evidence.status === 503 ? 'unavailable' : undefined;
}

/** Whether a write that is not retried would have been, with `retry.notApplied`. */
function needsOnlyTheOption({ settings }: Call, { outcome }: Report, situation: Situation): boolean {
  if (situation.repeatable || outcome !== 'not-applied') return false;
  return !!decideRetry({ ...situation, repeatable: true }, settings.retry, 0);
}
