import { onAbort, startTimer } from '../../base/limits.js';
import { ignore } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';

interface Waiter<Grant> {
  readonly call: Call;
  readonly giveUpAt: number;
  readonly resolve: (grant: Grant | undefined) => void;
  stopListening: () => void;
}

/**
 * Calls that wait for a grant, first in, first out. There may be tens of thousands, so they share one timer.
 */
export class Waiters<Grant> {
  readonly #waiters = new Set<Waiter<Grant>>();
  /** A new iterator would step over every deleted entry, which is quadratic in a long queue. */
  readonly #cursor = this.#waiters.values();
  #first: Waiter<Grant> | undefined;
  #timerAt = Infinity;
  #stopTimer = ignore;
  readonly #onEmpty: () => void;

  /** `onEmpty` is called each time that the last call has left. */
  constructor(onEmpty = ignore) {
    this.#onEmpty = onEmpty;
  }

  get first(): Waiter<Grant> | undefined {
    // An iterator that has run out stays that way, so it is never advanced past the last waiter.
    if (this.#waiters.size === 0) return undefined;
    if (!this.#first || !this.#waiters.has(this.#first)) this.#first = this.#cursor.next().value;
    return this.#first;
  }

  /** Resolves with no grant at `giveUpAt`, or once the call is aborted. */
  join(call: Call, giveUpAt: number): Promise<Grant | undefined> {
    const { signals } = call.limits;
    if (signals.some((signal) => signal.aborted)) return Promise.resolve(undefined);
    if (giveUpAt < this.#timerAt) this.#setTimer(giveUpAt);
    return new Promise((resolve) => {
      const waiter = { call, giveUpAt, resolve, stopListening: ignore };
      if (signals.length > 0) waiter.stopListening = onAbort(signals, () => this.wake(waiter, undefined));
      this.#waiters.add(waiter);
    });
  }

  wake(waiter: Waiter<Grant>, grant: Grant | undefined): void {
    this.#waiters.delete(waiter);
    waiter.stopListening();
    waiter.resolve(grant);
    if (this.#waiters.size > 0) return;
    this.#first = undefined;
    this.#setTimer(Infinity);
    this.#onEmpty();
  }

  [Symbol.iterator](): Iterator<Waiter<Grant>> {
    return this.#waiters.values();
  }

  #setTimer(at: number): void {
    this.#stopTimer();
    this.#timerAt = at;
    this.#stopTimer = at < Infinity ? startTimer(at - performance.now(), () => this.#wakeTheLate()) : ignore;
  }

  #wakeTheLate(): void {
    // A timer may fire a little early.
    const now = Math.max(performance.now(), this.#timerAt);
    let nextAt = Infinity;
    for (const waiter of this.#waiters) {
      if (waiter.giveUpAt <= now) this.wake(waiter, undefined);
      else nextAt = Math.min(nextAt, waiter.giveUpAt);
    }
    this.#setTimer(nextAt);
  }
}
