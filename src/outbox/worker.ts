import { randomId } from '../keys/ids.js';
import { ignore } from '../quietly.js';
import type { Context } from './context.js';
import { deliver, type Settlement } from './deliver.js';

/** How a send ended: settled, or with the store's error. */
export type SendResult = Settlement | { error: unknown };

/** The slots in which one outbox sends. Its flushes and its background loop share them. */
export class Worker {
  /** Each hears of every send that ends, once its slot is free. */
  readonly listeners = new Set<(result: SendResult) => void>();
  readonly #sending = new Set<Promise<void>>();
  #lastRound: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: Context) {}

  get busy(): boolean {
    return this.#sending.size > 0;
  }

  /** Claims what is due, up to the free slots, and starts to send it. Rounds run one at a time. */
  fill(wanted: () => boolean, dueBy?: number): Promise<void> {
    const round = this.#lastRound.then(() => (wanted() ? this.#claim(dueBy) : undefined));
    // Whoever asked for a round hears of its failure.
    this.#lastRound = round.catch(ignore);
    return round;
  }

  /** Resolves once the rounds asked for so far, and their sends, are over. */
  async drain(): Promise<void> {
    await this.#lastRound;
    await Promise.all(this.#sending);
  }

  async #claim(dueBy: number | undefined): Promise<void> {
    const { entries, owner, concurrency, lease: leaseMs } = this.context;
    const limit = concurrency - this.#sending.size;
    if (limit === 0 || globalThis.navigator?.onLine === false) return;
    const token = randomId();
    const askedAt = Date.now();
    const claim = await entries.claim(owner, { token, leaseMs, limit, dueBy });
    for (const entry of claim.entries) {
      const send = deliver(this.context, { entry, token, storeAt: claim.now, askedAt })
        .catch((error: unknown) => ({ error }))
        .then((result) => {
          this.#sending.delete(send);
          for (const listener of this.listeners) listener(result);
        });
      this.#sending.add(send);
    }
  }
}
