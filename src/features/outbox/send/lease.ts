import { AbortError } from '../../../base/errors.js';
import { Failure } from '../../../base/failure.js';
import { Canceller, startTimer } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import { afterClaim } from '../../../stores/records.js';
import type { ClaimRequest, DueEntry, EntrySummary } from '../../../stores/store.js';
import { commit } from '../entry/commit.js';
import type { Event } from '../entry/state.js';
import type { Setup } from '../setup.js';

export interface ClaimTerms {
  readonly request: ClaimRequest;
  /** When the claim was asked for, on our clock. Counting from here errs on the safe side. */
  readonly askedAt: number;
  /** When it was made, on the store's. */
  readonly claimedAt: number;
  /** It was made while the scope's gate was probing. */
  readonly isProbe: boolean;
}

/** The right to send and settle one entry. It is renewed until it is ended. */
export class Lease {
  /** The entry as it was before the claim. */
  readonly unclaimed: DueEntry;
  readonly terms: ClaimTerms;
  /** Ends whatever the delivery is doing. */
  readonly signal = new Canceller();
  /** The entry as the store has it now. */
  stored: EntrySummary;
  /** An attempt is in flight. It may finish unless the lease is aborted. */
  isOnWire = false;
  isHalted = false;
  /** It ran out when an attempt needed it. */
  hasLapsed = false;

  readonly #setup: Setup;
  #endsAt: number;
  #isRenewing = false;
  #stopRenewal: () => void = ignore;
  #stopExpiry: () => void = ignore;

  constructor(setup: Setup, entry: DueEntry, terms: ClaimTerms) {
    this.unclaimed = entry;
    this.terms = terms;
    this.stored = { ...entry, ...afterClaim(entry, terms.request, terms.claimedAt) };
    this.#setup = setup;
    this.#endsAt = terms.askedAt + setup.lease;
    this.#renewLater();
    setup.changes.announce('updated', entry.owner, entry);
  }

  /** A worker that was frozen past its lease must not send: the lane may have moved on without it. */
  get allowsAttempt(): boolean {
    return !this.isHalted && Date.now() < this.#endsAt;
  }

  /** The store's clock less ours. */
  get clockOffset(): number {
    return this.terms.claimedAt - this.terms.askedAt;
  }

  /** On the store's clock. */
  now(): number {
    return Date.now() + this.clockOffset;
  }

  /** Stores an event, and says whether the entry was still this lease's to change. */
  async commit(event: Event): Promise<boolean> {
    const next = await commit(this.#setup, this.stored, event, this.now());
    if (next) this.stored = next;
    else this.#lose();
    return !!next;
  }

  /** Whoever claims the entry next assumes that its attempts ended with the lease, so they must. */
  abortOnExpiry(): void {
    this.#stopExpiry();
    const leftMs = this.#endsAt - Date.now();
    this.hasLapsed = leftMs <= 0;
    if (this.hasLapsed) this.abort('its lease could not be renewed');
    else this.#stopExpiry = startTimer(leftMs, () => this.abortOnExpiry());
  }

  /** Lets no further attempt start. `why` follows the words "was aborted, as". */
  halt(why: string): void {
    this.isHalted = true;
    if (!this.isOnWire) this.abort(why);
  }

  /** Also ends an attempt in flight. */
  abort(why: string): void {
    this.isHalted = true;
    this.signal.cancel(new Failure(AbortError, `was aborted, as ${why}`));
  }

  /** Asks the store now, as it otherwise does on a timer. Never rejects. */
  async renew(): Promise<void> {
    const { entries, lease } = this.#setup;
    const { owner, id } = this.unclaimed;
    const askedAt = Date.now();
    // A store that fails has not taken the lease away, and there is time for one more try.
    const isHeld = await entries.renew(owner, id, this.terms.request.token, lease).catch(ignore);
    if (isHeld) this.#endsAt = askedAt + lease;
    if (isHeld === false) this.#lose();
  }

  end(): void {
    this.#stopRenewal();
    this.#stopExpiry();
  }

  #renewLater(): void {
    this.#stopRenewal = startTimer(this.#setup.lease / 3, async () => {
      this.#renewLater();
      if (this.#isRenewing) return;
      this.#isRenewing = true;
      await this.renew();
      this.#isRenewing = false;
    });
  }

  #lose(): void {
    this.end();
    this.abort('its outbox entry was discarded, or claimed by another worker');
  }
}
