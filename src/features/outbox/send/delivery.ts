import type { RequestError } from '../../../base/errors.js';
import type { Success } from '../../../core/outcome/report.js';
import type { Write } from '../../../policy/next-step.js';
import { doubtEndOf, type Finding, withFinding, writeOf } from '../entry/doubt.js';
import type { Entry, LastError, StoredRequest } from '../entry/record.js';
import type { StoredProblem } from '../entry/redact.js';
import type { Setup } from '../setup.js';
import type { Lease } from './lease.js';

/** One claim of an entry, from its first step until it is settled. */
export class Delivery {
  /** The results of the last send and check under this claim. `response` is what `onDelivered` would get. */
  last: Pick<Write, 'lastSend' | 'lastCheck' | 'askedMs'> & { readonly response?: Success | undefined } = {};
  /** The last failure under this claim. */
  error: RequestError | undefined;
  health: Health | undefined;
  hasJoinedIntent = false;
  hasAskedForReplay = false;
  /** How long it has waited under this claim. */
  waitedMs = 0;

  #entry: Entry;

  constructor(
    readonly setup: Setup,
    readonly lease: Lease,
    readonly host: Host,
    entry: Entry,
  ) {
    this.#entry = entry;
  }

  /** The entry as it stands, without the attempt and the doubt that the claim recorded in advance. */
  get entry(): Entry {
    return this.#entry;
  }

  /** All that is known about the write, for `nextStep`. */
  get write(): Write {
    const { setup, lease, entry, last, hasAskedForReplay } = this;
    const now = lease.now();
    const write = writeOf(setup, entry, now);
    // Checks go on for the client's deadline, counted from the first that came late enough to tell.
    const failingSince = last.lastCheck && entry.record.checks?.failingSince;
    // Spreading these took 5% of a worker's CPU time.
    return Object.assign(write, last, {
      hasAskedForReplay,
      isInLane: lease.unclaimed.lane !== null && !entry.record.resumable,
      sinceDoubtMs: write.outcome === 'not-applied' ? undefined : now - doubtEndOf(setup, entry, lease),
      timeLeftMs: (failingSince ?? Infinity) + setup.settings.deadline - now,
    });
  }

  /** The only way to change the entry's doubt. */
  learn(finding: Finding): void {
    this.#entry = withFinding(this.#entry, finding, this.lease);
  }

  /** A failure before any request counts as one too, so that its backoff grows. */
  countAttempts(count: number): void {
    this.#entry = { ...this.#entry, attempts: this.#entry.attempts + count };
  }

  /** Notes a failure, for `onParked` and for those who look at the entry. */
  noteError(
    { name, message }: Pick<LastError, 'name' | 'message'>,
    status?: number,
    given?: StoredProblem,
  ): void {
    const { record } = this.#entry;
    const lastError = { name, message, status: status || undefined, at: this.lease.now() };
    this.#entry = { ...this.#entry, record: { ...record, lastError, problem: given ?? record.problem } };
  }

  /** For the user's own code. What that threw may hold secrets, so only `onError` gets it. */
  failIn(place: string, thrown: unknown): undefined {
    this.setup.report(thrown);
    this.noteError({ name: 'Error', message: `The entry failed in ${place}: see onError.` });
    this.error = undefined;
    this.health = 'failed';
    this.last = { lastSend: 'threw' };
  }

  /** Stores the entry with these changes, before anything more is sent. */
  async save(changes: Partial<StoredRequest> = {}): Promise<undefined> {
    const body = changes.body === this.#entry.body ? undefined : changes.body;
    this.#entry = { ...this.#entry, ...changes };
    await this.lease.commit({ type: 'rewrite', revision: { ...this.#entry, body } });
  }
}

/** Takes a delivery further. It resolves to `undefined` if the claim goes on, and rejects only if the store fails. */
export type Action = (delivery: Delivery) => Promise<DeliveryEnd | undefined>;

/** What a delivery says about its scope's next one. One that was not sent, or was rate limited, says nothing. */
export type Health = 'responded' | 'failed';

/** What a delivery needs from its worker. */
export interface Host {
  /** The scope is paused, or it is probing and this attempt would not be a probe. */
  isGateClosed(isRetry: boolean): boolean;
  /** Other entries are waiting for a slot, and no flush is waiting for this one's retries. */
  isSlotWanted(): boolean;
  /** Asks `canSend`, or who is signed in. Never rejects. */
  allows(): Promise<boolean>;
  /** Pauses the scope. Never rejects. */
  pause(askedMs: number | undefined): Promise<void>;
  /** Runs `onDelivered` or `onParked`. */
  runCallback(callback: () => unknown): Promise<void>;
}

/** What the worker learns once a claim is settled. */
export interface DeliveryEnd {
  readonly isDelivered?: boolean;
  /** It is due as it was before the claim. */
  readonly isReleased?: boolean;
  /** Set if it comes due again after a wait. */
  readonly dueInMs?: number | undefined;
  /** The id of the entry that it waits for. */
  readonly waitsFor?: string | undefined;
  readonly health?: Health | undefined;
}
