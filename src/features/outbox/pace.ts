import { Tally } from './tally.js';

const WINDOW_MS = 100;

/** Counts successes in a row, to tell how many entries are about to be needed. */
export class Pace {
  #windowAt = 0;
  #window = new Tally();
  #lastWindow = new Tally();

  recordSuccess(owner: string, now: number): void {
    if (Math.abs(now - this.#windowAt) >= WINDOW_MS) {
      this.#lastWindow = this.#isCurrent(now) ? this.#window : new Tally();
      this.#windowAt = now;
      this.#window = new Tally();
    }
    this.#window.add(owner, 1);
  }

  recordFailure(): void {
    this.#window = new Tally();
    this.#lastWindow = new Tally();
  }

  /** How many of one owner, or of all, succeeded in this tenth of a second or the last, whichever is more. */
  recent(now: number, owner?: string): number {
    if (!this.#isCurrent(now)) return 0;
    if (owner === undefined) return Math.max(this.#window.total, this.#lastWindow.total);
    return Math.max(this.#window.of(owner), this.#lastWindow.of(owner));
  }

  #isCurrent(now: number): boolean {
    return Math.abs(now - this.#windowAt) < 2 * WINDOW_MS;
  }
}
