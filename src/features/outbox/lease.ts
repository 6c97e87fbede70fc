import { AbortError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { Canceller } from '../../base/limits.js';
import type { DueEntry } from '../../stores/store.js';
import type { Context } from './context.js';
import { type StoredRequest, writeRecord } from './record.js';
import type { Renewals } from './renewals.js';

/** An entry as it was before this worker claimed it, and the terms of the claim. */
export interface Claimed {
  readonly owner: string;
  readonly scope: string;
  readonly entry: DueEntry;
  readonly token: string;
  /** When the claim was made, on the store's clock. */
  readonly storeAt: number;
  /** When the claim was asked for, on ours. Counting from here errs on the safe side. */
  readonly askedAt: number;
}

/** The right to send one entry. It is renewed until it is released. */
export class Lease {
  readonly claimed: Claimed;
  /** Ends whatever the send is doing. */
  readonly signal = new Canceller();
  /** An attempt has left, and is let finish unless the lease is aborted. */
  isOnWire = false;

  readonly #context: Context;
  readonly #renewals: Renewals;
  #endsAt: number;
  #isHalted = false;

  constructor(context: Context, claimed: Claimed, renewals: Renewals) {
    this.claimed = claimed;
    this.#context = context;
    this.#endsAt = claimed.askedAt + context.lease;
    this.#renewals = renewals;
    renewals.add(this);
  }

  get isHalted(): boolean {
    return this.#isHalted;
  }

  /** A worker that was frozen past its lease must not send: the lane may have moved on without it. */
  get allowsAttempt(): boolean {
    return !this.#isHalted && Date.now() < this.#endsAt;
  }

  /** A time of ours on the store's clock. */
  toStoreTime(at: number): number {
    return at + this.claimed.storeAt - this.claimed.askedAt;
  }

  /** Lets no further attempt start. `why` goes on from "was aborted, as". */
  halt(why: string): void {
    this.#isHalted = true;
    if (!this.isOnWire) this.abort(why);
  }

  /** Also ends an attempt in flight. */
  abort(why: string): void {
    this.#isHalted = true;
    this.signal.cancel(new Failure(AbortError, `was aborted, as ${why}`));
  }

  /** Asks the store now, as it otherwise does on a timer. Never rejects. */
  async renew(): Promise<void> {
    const { entries, lease } = this.#context;
    const { owner, entry, token } = this.claimed;
    const renewedAt = Date.now();
    // A store that fails has not taken the lease away, and there is time for one more try.
    const held = await entries.renew(owner, entry.id, token, lease).catch(() => undefined);
    if (held) this.#endsAt = renewedAt + lease;
    if (held === false) this.#lose();
  }

  /** Stores a changed request, before anything is sent by it. A `body` of `null` leaves the stored one. */
  async rewrite({ record, body }: StoredRequest, doubtAt: number | null): Promise<void> {
    const { owner, entry, token, storeAt } = this.claimed;
    const held = await this.#context.entries.update(owner, entry.id, token, {
      record: writeRecord(record),
      body: body ?? undefined,
      token,
      reason: null,
      attempts: entry.attempts + 1,
      doubtAt: doubtAt ?? storeAt,
      delayMs: this.#context.lease,
    });
    if (!held) this.#lose();
  }

  release(): void {
    this.#renewals.delete(this);
  }

  #lose(): void {
    this.release();
    this.abort('its outbox entry was discarded, or claimed by another worker');
  }
}
