const WINDOW_MS = 100;

/** Counts successes in a row, to tell how many entries are about to be needed. */
export class Pace {
  #windowAt = 0;
  #inWindow = 0;
  #inLastWindow = 0;

  recordSuccess(now: number): void {
    if (Math.abs(now - this.#windowAt) >= WINDOW_MS) {
      this.#inLastWindow = this.#isCurrent(now) ? this.#inWindow : 0;
      this.#windowAt = now;
      this.#inWindow = 0;
    }
    this.#inWindow++;
  }

  recordFailure(): void {
    this.#inWindow = 0;
    this.#inLastWindow = 0;
  }

  /** How many succeeded in the last whole tenth of a second. */
  recent(now: number): number {
    return this.#isCurrent(now) ? this.#inLastWindow : 0;
  }

  #isCurrent(now: number): boolean {
    return Math.abs(now - this.#windowAt) < 2 * WINDOW_MS;
  }
}
