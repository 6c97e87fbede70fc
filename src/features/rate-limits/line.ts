import { startTimer } from '../../base/limits.js';
import { ignore } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import { NEW_THROTTLE, type Refusal, widenThrottle, widthOf } from '../../policy/rate-limit.js';
import { gapOf, NO_SPACING, type Spacing, slowDown } from '../../policy/spacing.js';
import { WaitQueue } from './wait-queue.js';

/** A line's leave to make one attempt. It takes up some of the line's width until it is ended. */
export interface Turn {
  readonly line: Line;
  /** What the attempt left under. */
  readonly spacing: Spacing;
  end(passed: boolean): void;
}

/** What a call in line may be granted. Those that are dismissed go without a turn. */
type Grant = Turn | 'dismissed';

/** A limiter answers at once. An attempt that has run this long is past it, and holds up nobody. */
const PAST_THE_LIMITER_MS = 1000;

/** After a shorter wait than this, it is not worth going through a long line for those whom it makes late. */
const LONG_WAIT_MS = 1000;

/** The calls that wait for one rate limit, first come first served. */
export class Line {
  gate = NEW_THROTTLE;
  #spacing = NO_SPACING;
  #turns = 0;
  #lastTurnAt = -Infinity;
  #stopTimer = ignore;
  readonly #waiters = new WaitQueue<Grant>(() => this.#stopTimer());

  /** Resolves with no grant at an abort or `giveUpAt`, or as soon as the line is shut past the call's deadline. */
  join(call: Call, giveUpAt: number): Promise<Grant | undefined> {
    if (this.gate.opensAt >= giveUpAt) return Promise.resolve(undefined);
    const granted = this.#waiters.join(call, giveUpAt);
    this.#advance();
    return granted;
  }

  /** `turn` is that of the refused attempt, if it had one. */
  refuse(refusal: Refusal, turn: Turn | undefined): void {
    const now = performance.now();
    const shutUntil = Math.max(now, this.gate.opensAt);
    const sentWith = turn?.line === this ? turn.spacing : undefined;
    const { gate, spacing } = slowDown({ gate: this.gate, spacing: this.#spacing }, refusal, sentWith, now);
    this.gate = gate;
    this.#spacing = spacing;
    if (gate.opensAt - shutUntil < LONG_WAIT_MS) return;
    for (const waiter of this.#waiters) {
      if (waiter.call.limits.endsAt <= gate.opensAt) this.#waiters.wake(waiter, undefined);
    }
    this.#advance();
  }

  /** Lets all go at once, as there turns out to be no limit to wait for. */
  dismiss(): void {
    for (const waiter of this.#waiters) this.#waiters.wake(waiter, 'dismissed');
  }

  /** Lets as many go as the gate and the spacing allow, and comes back when they allow more. */
  #advance(): void {
    const now = performance.now();
    this.#stopTimer();
    for (let next = this.#waiters.first; next; next = this.#waiters.first) {
      const dueAt = Math.max(this.gate.opensAt, this.#lastTurnAt + Math.round(gapOf(this.#spacing)));
      if (now < dueAt) {
        this.#stopTimer = startTimer(dueAt - now, () => this.#advance());
        return;
      }
      if (this.#turns >= widthOf(this.gate, now)) return;
      this.#waiters.wake(next, this.#beginTurn(now));
    }
  }

  #beginTurn(now: number): Turn {
    const spacing = this.#spacing;
    this.#spacing = { ...spacing, sent: spacing.sent + 1 };
    this.#lastTurnAt = now;
    this.#turns++;
    let hasEnded = false;
    const end = (passed: boolean): void => {
      if (hasEnded) return;
      hasEnded = true;
      stopTimer();
      this.#turns--;
      if (passed) this.gate = widenThrottle(this.gate, performance.now());
      this.#advance();
    };
    const stopTimer = startTimer(PAST_THE_LIMITER_MS, () => end(true));
    return { line: this, spacing, end };
  }
}
