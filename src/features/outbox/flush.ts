import type { Context } from './context.js';
import { type Ended, Pass } from './pass.js';
import { isOwnBackoff } from './tokens.js';
import type { Worker } from './worker.js';

/** How many entries are made due at a time. */
const BATCH_SIZE = 8;

/** Sends what was due when it began. What fails or is added comes due later than that, so it always ends. */
export class Flush extends Pass {
  readonly #errors: unknown[] = [];
  #delivered = 0;
  /** More may have come within its reach since its last round began. */
  #isBehind = false;

  /** Resolves to how many it delivered. */
  async run(worker: Worker): Promise<number> {
    await this.catchUp();
    for (;;) {
      this.#isBehind = false;
      if (await worker.fill(this).catch((error) => this.#fail(error))) continue;
      // A send that ended during the claim may have brought the next of its lane to the front.
      if (this.#isBehind) continue;
      if (!worker.hasWorkOf(this)) break;
      await this.sleep();
    }
    if (this.#errors.length > 0) throw this.#errors[0];
    return this.#delivered;
  }

  override async catchUp(): Promise<void> {
    this.startedAt = Date.now();
    this.dueBy = await this.context.entries.now();
    this.#isBehind = true;
    this.visitAll();
  }

  covers(dueAt: number): boolean {
    return dueAt <= (this.dueBy ?? -Infinity);
  }

  onEnded({ delivered, failure }: Ended): void {
    this.#isBehind = true;
    if (failure) this.#fail(failure.error);
    if (delivered) this.#delivered++;
  }

  #fail(error: unknown): void {
    this.#errors.push(error);
    this.isWanted = false;
  }
}

/** Makes the entries due that wait for nothing but the outbox's own backoff. */
export async function skipBackoff({ entries, owners }: Context): Promise<void> {
  const delayed = await entries.list(owners(), 'delayed', Infinity);
  const now = await entries.now();
  const waiting = delayed.filter(({ token }) => isOwnBackoff(token, now));
  while (waiting.length > 0) {
    const updates = waiting
      .splice(0, BATCH_SIZE)
      .map(({ owner, id, record, token, reason, attempts, doubtAt }) => {
        const unchanged = { record, token, reason, attempts, doubtAt, unreported: reason !== null };
        return entries.update(owner, id, token, { ...unchanged, delayMs: 0 });
      });
    await Promise.all(updates);
  }
}
