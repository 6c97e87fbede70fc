import { randomId } from '../../base/ids.js';
import { KeyedMutex } from '../../base/mutex.js';
import { ignore } from '../../base/quietly.js';
import { Bell } from './bell.js';
import type { Context } from './context.js';
import { deliver, type Settlement } from './deliver.js';
import { type Claimed, holdLease, type Lease } from './lease.js';
import { isOffline } from './offline.js';

/** How a send ended: settled, or with the store's error. */
export type SendResult = Settlement | { error: unknown };

/** `dueAt` is since when the entry had been due, on the store's clock. */
export type Listener = (result: SendResult, dueAt: number) => void;

/** The slots in which one outbox sends. Its flushes and its background loop share them. */
export class Worker {
  /** Each hears of every send that ends, once its slot is free. */
  readonly listeners = new Set<Listener>();
  /** The sends in flight, each with its `dueAt`. */
  readonly #sending = new Map<Promise<void>, number>();
  readonly #leases = new Map<string, Lease>();
  readonly #lanes = new KeyedMutex();
  readonly #slotFreed = new Bell();
  #lastRound: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: Context) {}

  /** Whether an entry that was due by then is in flight. */
  isSending(dueBy: number): boolean {
    return [...this.#sending.values()].some((dueAt) => dueAt <= dueBy);
  }

  /**
   * Waits for a free slot, claims what is due and starts to send it. Rounds run in the order asked for.
   * Resolves to whether the claim filled every slot, so that more may be due.
   */
  fill(wanted: () => boolean, dueBy?: number): Promise<boolean> {
    const round = this.#lastRound.then(async () => {
      while (this.#sending.size >= this.context.concurrency) await this.#slotFreed.wait();
      return wanted() && !isOffline() && this.#claim(dueBy);
    });
    // Whoever asked for a round hears of its failure.
    this.#lastRound = round.catch(ignore);
    return round;
  }

  /** Resolves once the rounds asked for so far, and their sends, are over. */
  async drain(): Promise<void> {
    await this.#lastRound;
    await Promise.all(this.#sending.keys());
  }

  /** Starts no further attempt for an entry that has been discarded. */
  abandon(id: string): void {
    this.#leases.get(id)?.forfeit();
  }

  async #send(claimed: Claimed): Promise<Settlement> {
    const { id, lane } = claimed.entry;
    const lease = holdLease(this.context, claimed);
    this.#leases.set(id, lease);
    // The store moves a lane on as soon as its front is discarded, although that may still be in flight.
    const turn = lane === null ? undefined : this.#lanes.lock(lane);
    try {
      await turn?.acquired;
      return await deliver(this.context, claimed, lease);
    } finally {
      turn?.release();
      lease.release();
      if (this.#leases.get(id) === lease) this.#leases.delete(id);
    }
  }

  async #claim(dueBy: number | undefined): Promise<boolean> {
    const { entries, owner, concurrency, lease: leaseMs } = this.context;
    const limit = concurrency - this.#sending.size;
    const token = randomId();
    const askedAt = Date.now();
    const claim = await entries.claim(owner, { token, leaseMs, limit, dueBy });
    for (const entry of claim.entries) {
      const { dueAt } = entry;
      const send = this.#send({ entry, token, storeAt: claim.now, askedAt })
        .catch((error: unknown) => ({ error }))
        .then((result) => {
          this.#sending.delete(send);
          this.#slotFreed.ring();
          for (const listener of this.listeners) listener(result, dueAt);
        });
      this.#sending.set(send, dueAt);
    }
    return claim.entries.length === limit;
  }
}
