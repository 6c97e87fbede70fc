import { startTimer } from '../../base/limits.js';
import { undoClockChange } from './delays.js';
import { type Ended, Pass } from './pass.js';
import type { Worker } from './worker.js';

/** How often a started outbox looks for what other processes, or time, have made due. */
const POLL_MS = 1250;

/** Keeps the worker's slots full until it is stopped. */
export class Background extends Pass {
  /** By the time and the owner that each is for. */
  readonly #timers = new Map<string, () => void>();
  /** When the last poll was. Before the first, the clock may have been anywhere. */
  #polledAt = Infinity;

  async run(worker: Worker): Promise<void> {
    const reconnect = (): void => {
      worker.hurry();
      this.visitAll();
    };
    globalThis.addEventListener?.('online', reconnect);
    this.#poll();
    while (this.isWanted) {
      if (!(await worker.fill(this).catch(this.context.report))) await this.sleep();
    }
    globalThis.removeEventListener?.('online', reconnect);
  }

  override stop(): void {
    super.stop();
    for (const stopTimer of this.#timers.values()) stopTimer();
  }

  covers(): boolean {
    return true;
  }

  onEnded({ owner, dueInMs, failure }: Ended): void {
    if (failure) this.context.report(failure.error);
    if (dueInMs !== undefined) this.#visitAt(Date.now() + dueInMs, owner);
  }

  override putOff(at: number, owner?: string): void {
    super.putOff(at, owner);
    this.#visitAt(at, owner);
  }

  /** The poll sees to a later time. */
  #visitAt(at: number, owner: string | undefined): void {
    const waitMs = at - Date.now();
    // A timer may fire a millisecond before the clock has got there.
    if (waitMs < POLL_MS)
      this.#after(`${at} ${owner}`, waitMs + 1, () =>
        owner === undefined ? this.wake() : this.visit(owner),
      );
  }

  #poll(): void {
    this.#after('poll', POLL_MS, () => this.#poll());
    const isSetBack = Date.now() < this.#polledAt;
    this.#polledAt = Date.now();
    if (isSetBack) void this.#undoClockChange();
    this.visitAll();
  }

  async #undoClockChange(): Promise<void> {
    if (!(await undoClockChange(this.context))) return;
    // Those behind them in their lanes will come to the front with the same fault.
    this.#polledAt = Infinity;
    this.visitAll();
  }

  #after(name: string, ms: number, work: () => void): void {
    if (!this.isWanted || this.#timers.has(name)) return;
    const stopTimer = startTimer(ms, () => {
      this.#timers.delete(name);
      work();
    });
    this.#timers.set(name, stopTimer);
  }
}
