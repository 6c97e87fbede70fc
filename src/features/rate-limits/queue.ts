import { startTimer } from '../../base/limits.js';
import { ignore } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import { NEW_THROTTLE, type Rejection, widenThrottle, widthOf } from '../../policy/rate-limit.js';
import { gapOf, NO_SPACING, type Spacing, slowDown } from '../../policy/spacing.js';
import { Waiters } from './waiters.js';

/** A permit for one attempt. It counts towards the queue's concurrency until it is ended. */
export interface Permit {
  readonly queue: Queue;
  /** The spacing when the attempt was sent. */
  readonly spacing: Spacing;
  end(passed: boolean): void;
}

/** What a queued call may get. A dismissed call is sent without a permit. */
type Grant = Permit | 'dismissed';

/** A limiter responds at once. An attempt that has run this long has passed it, and no longer blocks the queue. */
const PAST_THE_LIMITER_MS = 1000;

/** Only a wait this long is worth a scan of the queue for calls that would miss their deadline. */
const LONG_WAIT_MS = 1000;

/** The calls that wait for one rate limit, first in, first out. */
export class Queue {
  throttle = NEW_THROTTLE;
  #spacing = NO_SPACING;
  #permits = 0;
  #lastPermitAt = -Infinity;
  #stopTimer = ignore;
  readonly #waiters = new Waiters<Grant>(() => this.#stopTimer());

  /** Resolves with no grant at an abort or `giveUpAt`, or as soon as the queue is paused past the call's deadline. */
  join(call: Call, giveUpAt: number): Promise<Grant | undefined> {
    if (this.throttle.opensAt >= giveUpAt) return Promise.resolve(undefined);
    const granted = this.#waiters.join(call, giveUpAt);
    this.#advance();
    return granted;
  }

  /** `permit` is that of the rejected attempt, if it had one. */
  slowDown(rejection: Rejection, permit: Permit | undefined): void {
    const now = performance.now();
    const pausedUntil = Math.max(now, this.throttle.opensAt);
    const sentWith = permit?.queue === this ? permit.spacing : undefined;
    const { throttle, spacing } = slowDown(
      { throttle: this.throttle, spacing: this.#spacing },
      rejection,
      sentWith,
      now,
    );
    this.throttle = throttle;
    this.#spacing = spacing;
    if (throttle.opensAt - pausedUntil < LONG_WAIT_MS) return;
    for (const waiter of this.#waiters) {
      if (waiter.call.limits.endsAt <= throttle.opensAt) this.#waiters.wake(waiter, undefined);
    }
    this.#advance();
  }

  /** Releases every call at once, when there turns out to be no rate limit. */
  dismiss(): void {
    for (const waiter of this.#waiters) this.#waiters.wake(waiter, 'dismissed');
  }

  /** Releases as many calls as the throttle and the spacing allow, and sets a timer for the next. */
  #advance(): void {
    const now = performance.now();
    this.#stopTimer();
    for (let next = this.#waiters.first; next; next = this.#waiters.first) {
      const dueAt = Math.max(this.throttle.opensAt, this.#lastPermitAt + Math.round(gapOf(this.#spacing)));
      if (now < dueAt) {
        this.#stopTimer = startTimer(dueAt - now, () => this.#advance());
        return;
      }
      if (this.#permits >= widthOf(this.throttle, now)) return;
      this.#waiters.wake(next, this.#issuePermit(now));
    }
  }

  #issuePermit(now: number): Permit {
    const spacing = this.#spacing;
    this.#spacing = { ...spacing, sent: spacing.sent + 1 };
    this.#lastPermitAt = now;
    this.#permits++;
    let hasEnded = false;
    const end = (passed: boolean): void => {
      if (hasEnded) return;
      hasEnded = true;
      stopTimer();
      this.#permits--;
      if (passed) this.throttle = widenThrottle(this.throttle, performance.now());
      this.#advance();
    };
    const stopTimer = startTimer(PAST_THE_LIMITER_MS, () => end(true));
    return { queue: this, spacing, end };
  }
}
