import { startTimer } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import { hurryFromFuture } from '../entry/hurry.js';
import type { Setup } from '../setup.js';
import type { Gates } from './gates.js';
import type { Run } from './loop.js';
import type { DueScopes } from './scopes.js';

/** How often a started outbox looks for entries that have come due. */
const POLL_MS = 1250;

/** How often a worker for all scopes checks whether another has ended a pause. */
const RESUME_POLL_MS = 4 * POLL_MS;

/** The run of a started outbox. It has no cutoff, and looks again on a timer and when the network is back. */
export class Polling implements Run {
  readonly scopes: DueScopes;
  cutoff = undefined;
  isWanted = true;

  readonly #setup: Setup;
  readonly #gates: Gates;
  /** By their purpose, so that none is set twice. */
  readonly #timers = new Map<string, () => void>();
  /** The first poll assumes that the clock may have been set back. */
  #polledAt = Infinity;

  constructor(setup: Setup, gates: Gates, scopes: DueScopes) {
    this.scopes = scopes;
    this.#setup = setup;
    this.#gates = gates;
    globalThis.addEventListener?.('online', this.#onOnline);
    this.#poll();
  }

  stop(): void {
    this.isWanted = false;
    globalThis.removeEventListener?.('online', this.#onOnline);
    for (const stopTimer of this.#timers.values()) stopTimer();
  }

  /** A time beyond the next poll needs no timer. */
  visitAt(owner: string, at: number): void {
    const waitMs = at - Date.now();
    // A timer may fire a millisecond before the clock has got there.
    if (waitMs < POLL_MS) this.#after(`${at} ${owner}`, waitMs + 1, () => this.scopes.visit(owner));
  }

  onError(error: unknown): void {
    this.#setup.report(error);
  }

  readonly #onOnline = (): void => {
    this.#gates.hurry();
    this.scopes.visitAll();
  };

  #poll(): void {
    this.#after('poll', POLL_MS, () => this.#poll());
    const isSetBack = Date.now() < this.#polledAt;
    this.#polledAt = Date.now();
    if (isSetBack) void this.#undoClockChange();
    if (!this.#gates.hasStoredPause) this.scopes.visitAll();
    else void this.#gates.refresh(this.#setup.scopes && RESUME_POLL_MS).then(() => this.scopes.visitAll());
  }

  /** A store that fails here fails the next claim too, which is reported. */
  async #undoClockChange(): Promise<void> {
    this.#gates.hurry();
    if (!(await hurryFromFuture(this.#setup, this.#setup.owners()).catch(ignore))) return;
    // The next entries in their lanes have the same wrong times.
    this.#polledAt = Infinity;
    this.scopes.visitAll();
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
