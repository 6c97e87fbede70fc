import { startTimer } from '../../../base/limits.js';

/** Lets code wait until some state holds. Whoever changes that state calls `notify`. */
export class Condition {
  readonly #checks = new Set<() => void>();

  notify(): void {
    for (const check of this.#checks) check();
  }

  /** Resolves to whether it came to hold within `limitMs`. */
  until(holds: () => boolean, limitMs?: number): Promise<boolean> {
    if (holds()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const end = (held: boolean): void => {
        this.#checks.delete(check);
        stopTimer?.();
        resolve(held);
      };
      const check = (): void => void (holds() && end(true));
      const stopTimer = limitMs === undefined ? undefined : startTimer(limitMs, () => end(false));
      this.#checks.add(check);
    });
  }
}
