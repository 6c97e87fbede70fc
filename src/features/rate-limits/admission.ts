import type { Failure } from '../../base/failure.js';
import { checkSignals } from '../../base/limits.js';
import type { Admission, Call } from '../../core/call/call.js';
import type { Verdict } from '../../core/outcome/report.js';
import type { Situation } from '../../policy/decide.js';
import { maxInFlightOf, Origin } from './origin.js';
import { findRoute, scopeNameOf, trafficOf } from './route.js';
import { Ticket } from './ticket.js';

/** What one call waits for because of other calls: its turn in the rate-limit queue, and a slot at its origin. */
export class CallAdmission implements Admission {
  readonly #call: Call;
  readonly #originName: string;
  readonly #origin: Origin;
  #ticket: Ticket | undefined;
  #hasSlot = false;
  /** The number, at its origin, of this call's latest attempt. */
  #attempt = 0;
  /** Retries after a 429 or 503 count towards `retry.limit` only until the queue moves. */
  #retries = { total: 0, afterLimit: 0 };
  #wasLimited = false;

  constructor(call: Call) {
    const { origins } = trafficOf(call);
    this.#call = call;
    this.#originName = call.url.origin;
    this.#origin = origins.get(this.#originName) ?? new Origin();
    if (this.#origin.calls++ === 0) origins.set(this.#originName, this.#origin);
  }

  /** A new call does not queue behind 503s. They may come from a fault that it would not meet. */
  waitForFirstTurn(): Promise<unknown> | undefined {
    if (findRoute(this.#call)?.limitedBy !== 'rate limit') return undefined;
    return this.#join().waitForTurn(this.#call, { mustSend: true });
  }

  async waitForNextTurn(): Promise<boolean> {
    return !this.#ticket?.isQueued || this.#ticket.waitForTurn(this.#call, { mustSend: false });
  }

  /**
   * Waits if the origin has no free slot. This comes after the plugins and `auth`, since they may make calls of
   * their own. Those would deadlock if the calls that wait for them held every slot.
   * @throws Failure if the call is aborted or out of time while it waits.
   */
  takeSlot(call: Call): Promise<void> | undefined {
    if (!this.#origin.takeSlot(call))
      return this.#origin.waitForSlot(call).then((slot) => this.#afterWait(call, !!slot));
    this.#beginAttempt();
    return undefined;
  }

  freeSlot(): void {
    if (!this.#hasSlot) return;
    this.#hasSlot = false;
    this.#origin.freeSlot();
  }

  recordSuccess(): void {
    this.#origin.hasSucceeded = true;
    const route = findRoute(this.#call);
    route?.recordSuccess(this.#attempt);
    if (!this.#ticket?.hasPermit) {
      route?.relieve(this.#attempt);
      findRoute(this.#call, scopeNameOf)?.relieve(this.#attempt);
    }
    this.#ticket?.recordSuccess(this.#attempt);
  }

  recordFailure(verdict: Verdict, situation: Situation): Situation {
    const { diagnosis, askedMs, evidence } = verdict;
    const counts = this.#retries;
    if (this.#wasLimited) counts.afterLimit += situation.retries - counts.total;
    counts.total = situation.retries;
    // A 503 may come from a limiter. That only sets the pace: it still leaves a write in doubt.
    this.#wasLimited = diagnosis === 'limited' || (diagnosis === 'transient' && evidence.status === 503);
    if (!this.#wasLimited) {
      this.#ticket?.recordFailure();
      return situation;
    }

    const ticket = this.#join();
    const rejection = { askedMs, backoff: this.#call.settings.retry, random: Math.random() };
    const othersGetThrough =
      diagnosis === 'limited' ? ticket.recordRateLimit(rejection) : ticket.recordUnavailable(rejection);
    if (!ticket.isQueued) return { ...situation, othersGetThrough };
    if (othersGetThrough) this.#retries = { total: counts.total - counts.afterLimit, afterLimit: 0 };
    const retries = this.#retries.total;
    // Attempts that a moving queue made free say nothing about how long the server needs.
    return {
      ...situation,
      othersGetThrough,
      queueIsMoving: othersGetThrough,
      retries,
      attempts: retries + 1,
    };
  }

  release(): void {
    this.#ticket?.leave();
    if (--this.#origin.calls === 0) trafficOf(this.#call).origins.delete(this.#originName);
  }

  #afterWait(call: Call, hasSlot: boolean): Promise<void> | undefined {
    this.#hasSlot = hasSlot;
    checkSignals(call.limits);
    if (!hasSlot) throw slotOverrun(call);
    if (this.#ticket || !findRoute(call)?.limitedBy) {
      this.#beginAttempt();
      return undefined;
    }
    // Earlier calls have hit a rate limit meanwhile. Join the queue, or the whole backlog would hit it too.
    this.freeSlot();
    return this.#join()
      .waitForTurn(call, { mustSend: true })
      .then(() => this.takeSlot(call));
  }

  #beginAttempt(): void {
    this.#hasSlot = true;
    this.#attempt = ++this.#origin.sent;
  }

  #join(): Ticket {
    this.#ticket ??= new Ticket(this.#call, this.#origin);
    return this.#ticket;
  }
}

function slotOverrun(call: Call): Failure {
  const failure = call.limits.overrun();
  failure.message += `, while it waited for maxInFlight (${maxInFlightOf(call)})`;
  return failure;
}
