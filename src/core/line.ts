import { checkSignals, type Limits, startTimer, within } from '../base/limits.js';
import { Queue } from '../base/queue.js';
import { ignore } from '../base/quietly.js';
import { NEW_GATE, type Refusal, widenGate, widthOf } from '../policy/rate-limit.js';
import { gapOf, NO_SPACING, type Spacing, slowDown } from '../policy/spacing.js';

/** A line's leave to make one attempt. It takes up some of the line's width until it is ended. */
export interface Turn {
  readonly line: Line;
  /** What the attempt left under. */
  readonly spacing: Spacing;
  end(passed: boolean): void;
}

interface Waiter {
  /** The call's deadline. */
  readonly endsAt: number;
  wake(turn: Turn | 'too late' | 'dismissed'): void;
}

/** A limiter answers at once. An attempt that has run this long is past it, and holds up nobody. */
const PAST_THE_LIMITER_MS = 1000;

/** After a shorter wait than this, it is not worth going through a long line for those whom it makes late. */
const LONG_WAIT_MS = 1000;

/** The calls that wait for one rate limit, first come first served. */
export class Line {
  gate = NEW_GATE;
  #spacing = NO_SPACING;
  #turns = 0;
  #lastTurnAt = -Infinity;
  #stopTimer = ignore;
  readonly #waiters = new Queue<Waiter>();

  /**
   * Resolves to `'too late'` at `giveUpAt`, or as soon as the line is shut until past the call's deadline.
   * @throws Failure if the call is aborted.
   */
  async waitForTurn(limits: Limits, giveUpAt: number): Promise<Turn | 'too late' | 'dismissed'> {
    if (this.gate.opensAt >= giveUpAt) return 'too late';
    let waiter!: Waiter;
    const woken = new Promise<Turn | 'too late' | 'dismissed'>((wake) => {
      waiter = { endsAt: limits.endsAt, wake };
    });
    this.#waiters.add(waiter);
    this.#advance();
    try {
      return await within({ ...limits, endsAt: giveUpAt }, woken);
    } catch {
      this.#wake(waiter, 'too late');
      this.#advance();
      // Its turn may have come in the same moment.
      const turn = await woken;
      if (typeof turn === 'object') turn.end(false);
      checkSignals(limits);
      return 'too late';
    }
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
    for (const waiter of this.#waiters) if (waiter.endsAt <= gate.opensAt) this.#wake(waiter, 'too late');
    this.#advance();
  }

  /** Lets all go at once, as there turns out to be no limit to wait for. */
  dismiss(): void {
    for (const waiter of this.#waiters) this.#wake(waiter, 'dismissed');
    this.#stopTimer();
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
      this.#wake(next, this.#beginTurn(now));
    }
  }

  #wake(waiter: Waiter, turn: Parameters<Waiter['wake']>[0]): void {
    this.#waiters.delete(waiter);
    waiter.wake(turn);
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
      if (passed) this.gate = widenGate(this.gate, performance.now());
      this.#advance();
    };
    const stopTimer = startTimer(PAST_THE_LIMITER_MS, () => end(true));
    return { line: this, spacing, end };
  }
}
