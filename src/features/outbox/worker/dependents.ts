import { ignore } from '../../../base/quietly.js';
import type { DueEntry } from '../../../stores/store.js';
import { commit } from '../entry/commit.js';
import { stateOf } from '../entry/state.js';
import type { DeliveryEnd } from '../send/delivery.js';
import type { Setup } from '../setup.js';

/**
 * The entries that this worker has postponed because a `later` value waits for another entry. It makes them due
 * as soon as that entry is gone. If another worker sends it, their backoff brings them back.
 */
export class Dependents {
  readonly #setup: Setup;
  /** By the owner and id that they wait for: their own ids, and since when they had been due. */
  readonly #waiting = new Map<string, Map<string, number>>();

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  /** Returns a promise if entries may have to be made due. It never rejects. */
  onSettled(
    { owner, id, dueAt }: DueEntry,
    { isDelivered, waitsFor }: DeliveryEnd,
  ): Promise<void> | undefined {
    if (isDelivered) return this.onGone(owner, id);
    if (waitsFor === undefined) return undefined;
    const waiting = this.#waiting.get(owner + waitsFor) ?? new Map();
    this.#waiting.set(owner + waitsFor, waiting.set(id, dueAt));
    // It may have gone while this entry was being stored.
    const asked = this.#setup.entries.get(owner, waitsFor);
    return asked.then((awaited) => (awaited ? undefined : this.onGone(owner, waitsFor)), ignore);
  }

  onGone(owner: string, id: string): Promise<void> | undefined {
    const waiting = this.#waiting.get(owner + id);
    this.#waiting.delete(owner + id);
    return waiting && this.#makeDue(owner, waiting).catch(ignore);
  }

  /** Each gets its old due time back, so that the flush which postponed it still sends it. */
  async #makeDue(owner: string, waiting: Map<string, number>): Promise<void> {
    for (const [id, at] of waiting) {
      const entry = await this.#setup.entries.get(owner, id);
      if (entry && stateOf(entry) === 'backing-off')
        await commit(this.#setup, entry, { type: 'hurry', at }, at);
    }
  }
}
