import { skipBackoff, undoClockChange } from './delays.js';
import { type Ended, Pass } from './pass.js';
import type { Worker } from './worker.js';

/** Sends what was due when it began. What fails or is added comes due later than that, so it always ends. */
export class Flush extends Pass {
  readonly #errors: unknown[] = [];
  #delivered = 0;
  /** More may have come within its reach since its last round began. */
  #isBehind = false;

  /** Resolves to how many it delivered. */
  async run(worker: Worker, now: boolean): Promise<number> {
    await this.prepare(worker, now);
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

  /** Fixes the time by which entries must be due, and brings those forward to it that should not wait. */
  async prepare(worker: Worker, now: boolean): Promise<void> {
    await this.catchUp();
    const dueBy = this.dueBy as number;
    worker.pauses.expire();
    await undoClockChange(this.context, dueBy);
    if (!now) return;
    await skipBackoff(this.context, dueBy);
    // An entry that came due meanwhile was neither due by then nor still delayed.
    await this.catchUp();
    worker.hurry();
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
