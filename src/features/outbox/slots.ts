import { startTimer } from '../../base/limits.js';
import type { Lease } from './lease.js';
import { Tally } from './tally.js';
import type { Throttle } from './throttle.js';

/** An entry that was claimed ahead and has waited this long for a slot goes back to the store. */
const MAX_WAIT_MS = 500;

interface Waiter {
  readonly lease: Lease;
  readonly since: number;
  readonly isProbe: boolean;
  answer(isGranted: boolean): void;
}

/** Lets claimed entries be sent in turn, `concurrency` at a time. */
export class Slots {
  /** The entries that hold a slot or wait for one. */
  readonly claimed = new Tally();
  readonly #sending = new Tally();
  readonly #holders = new Set<Lease>();
  readonly #waiters = new Set<Waiter>();
  #stopTimer: (() => void) | undefined;

  constructor(
    private readonly concurrency: number,
    private readonly throttle: Throttle,
  ) {}

  /** Resolves to `false` if the entry is not to be sent after all. */
  acquire(lease: Lease, isProbe: boolean): Promise<boolean> {
    return new Promise((answer) => {
      this.claimed.add(lease.claimed.owner, 1);
      this.#waiters.add({ lease, since: Date.now(), isProbe, answer });
      if (this.#waiters.size === 1 || !this.#isFull) this.advance();
    });
  }

  /** Does nothing unless the entry holds a slot. */
  release(lease: Lease): void {
    if (!this.#holders.delete(lease)) return;
    this.claimed.add(lease.claimed.owner, -1);
    this.#sending.add(lease.claimed.owner, -1);
    this.advance();
  }

  /** Answers the entries in the line, in order, as far as there is an answer for them. */
  advance(): void {
    const now = Date.now();
    for (const waiter of this.#waiters) {
      const { lease, since, isProbe, answer } = waiter;
      const { owner } = lease.claimed;
      const hasSlot = !this.#isFull && this.#sending.of(owner) < this.throttle.slotsPerScope;
      if (!hasSlot && !lease.isHalted && Math.abs(now - since) < MAX_WAIT_MS) {
        this.#stopTimer ??= startTimer(MAX_WAIT_MS, () => this.#timeOut());
        // The slot that is left is for another scope's entry, if one is waiting.
        if (this.#isFull || this.claimed.of(owner) === this.claimed.total) return;
        continue;
      }
      // Since it was claimed, a failure or a pause may have left no room for it.
      const hasRoom = isProbe || this.throttle.room(owner, this.#sending, now) > 0;
      const isGranted = hasRoom && hasSlot && !lease.isHalted;
      this.#waiters.delete(waiter);
      if (isGranted) this.#holders.add(lease);
      if (isGranted) this.#sending.add(owner, 1);
      else this.claimed.add(owner, -1);
      answer(isGranted);
    }
    if (this.#waiters.size > 0) return;
    this.#stopTimer?.();
    this.#stopTimer = undefined;
  }

  get #isFull(): boolean {
    return this.#sending.total >= this.concurrency;
  }

  #timeOut(): void {
    this.#stopTimer = undefined;
    this.advance();
  }
}
