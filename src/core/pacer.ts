import { sleep, within } from '../base/limits.js';
import { isPromise } from '../base/promises.js';
import { ignore, quietly } from '../base/quietly.js';
import type { Awaitable } from '../base/types.js';
import { isStream } from '../http/request/body.js';
import { chargeBudget, hasBudget, refillBudget } from '../policy/budget.js';
import { decideRetry, type Retry } from '../policy/decide.js';
import { isIdempotent } from '../policy/methods.js';
import type { Attempts } from './attempts.js';
import { type Call, eventOf } from './call.js';
import type { Guard } from './guard.js';
import { Ticket } from './rate-limit.js';
import { errorOf, type Report, type Verdict } from './report.js';

const NOT_APPLIED_HINT = '. To retry a write that has no key after this, set retry: { notApplied: true }';

/** Says whether a call gets another attempt, and waits until that is due. */
export class Pacer {
  readonly #call: Call;
  readonly #attempts: Attempts;
  readonly #guard: Guard | undefined;
  /** Its place in a rate limit's line, once it has one. */
  #ticket: Ticket | undefined;
  /** The retries that count towards `retry.limit`. Those after a rate limit do until the line moves. */
  #retries = { failed: 0, limited: 0 };
  /** Of the attempt in hand, if it is a retry. */
  #cost: Retry['cost'] | undefined;

  constructor(call: Call, attempts: Attempts, guard: Guard | undefined) {
    this.#call = call;
    this.#attempts = attempts;
    this.#guard = guard;
  }

  /** What to wait for, if other calls to the same route are waiting for a rate limit. */
  beforeFirstAttempt(): Promise<unknown> | undefined {
    if (!this.#guard) this.#ticket = Ticket.ifRouteIsLimited(this.#call);
    return this.#ticket?.waitForTurn({ mustSend: true });
  }

  /** The report that the call ends with, or `'again'` once its next attempt is due. */
  afterAttempt(report: Report): Awaitable<Report | 'again'> {
    const { answer, verdict, failure } = report;
    if (answer) {
      this.#ticket?.recordSuccess();
      refillBudget(this.#call.settings.shared.budget, this.#call.url.origin);
    }
    // What failed off the wire, such as `auth` or a plugin, is never retried.
    return verdict && failure === verdict.failure ? this.#afterFailure(report, verdict) : report;
  }

  release(): void {
    this.#ticket?.leave();
  }

  async #afterFailure(report: Report, verdict: Verdict): Promise<Report | 'again'> {
    const call = this.#call;
    const { request } = this.#attempts;
    const retry = this.#decide(report, verdict);
    if (isStream(request.body.payload)) {
      // It cannot go again, but the next call should not meet the same 401. This one reports its own failure.
      if (verdict.diagnosis === 'unauthorized')
        await this.#attempts.authenticate({ ...call, request }).catch(ignore);
      return report;
    }
    if (!retry) return report;

    const { delayMs, cost } = retry;
    const asked = delayMs > 0 && this.#guard?.({ attempt: report.attempts + 1, delayMs, after: verdict });
    const held = isPromise(asked) ? await within(call.limits, asked) : asked;
    if (held) return { ...report, held };

    this.#cost = cost;
    if (cost !== 'free') this.#retries[verdict.diagnosis === 'limited' ? 'limited' : 'failed']++;
    quietly(() =>
      call.settings.onRetry?.({
        ...eventOf(call, report.attempts),
        delay: delayMs,
        error: errorOf(call, report, verdict.failure),
      }),
    );
    await sleep(call.limits, delayMs);
    const hasTurn = !this.#ticket || (await this.#ticket.waitForTurn({ mustSend: false }));
    return hasTurn ? 'again' : report;
  }

  /** Also tells the line and the budget of the failure. */
  #decide({ outcome, lost, attempts }: Report, { diagnosis, askedMs, failure }: Verdict): Retry | undefined {
    const call = this.#call;
    const { request } = this.#attempts;
    const { retry, reconcile, shared } = call.settings;
    const random = Math.random();
    const limited = diagnosis === 'limited';
    if (limited && !this.#guard) this.#ticket ??= Ticket.join(call);
    const lineIsMoving = !!this.#ticket?.recordFailure(
      limited ? { askedMs, backoff: retry, random } : undefined,
    );
    if (lineIsMoving) this.#retries.limited = 0;

    const isOutage = diagnosis === 'transient' || (limited && askedMs === undefined && !lineIsMoving);
    if (this.#cost === 'budget' && isOutage) chargeBudget(shared.budget, call.url.origin);
    const situation = {
      diagnosis,
      repeatable: !call.writes || !!call.key || isIdempotent(request.method),
      lost,
      lineIsMoving,
      attempts,
      retries: this.#retries.failed + this.#retries.limited,
      hasBudget: hasBudget(shared.budget, call.url.origin),
      askedMs,
      timeLeftMs: Math.min(call.limits.endsAt - performance.now(), this.#attempts.keyTimeLeftMs()),
    };
    if (situation.repeatable || outcome !== 'not-applied') return decideRetry(situation, retry, random);
    const next = decideRetry({ ...situation, repeatable: true }, retry, random);
    if (retry.notApplied || reconcile || diagnosis === 'unauthorized') return next;
    if (next && !isStream(request.body.payload)) failure.message += NOT_APPLIED_HINT;
    return undefined;
  }
}
