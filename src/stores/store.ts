import type { Bytes } from '../base/bytes.js';

/**
 * Where intents and outbox entries are kept. Every method is atomic, and resolves only once its change
 * is durable. `owner` keeps one client's records apart from another's, and is only text to the store.
 */
export interface Store {
  readonly intents: IntentStore;
  readonly entries: EntryStore;
}

export interface IntentRecord {
  readonly version: number;
  readonly name: string;
  readonly key: string;
  readonly fingerprint: string;
  readonly state: 'pending' | 'done';
  /**
   * How many calls have taken the key in order to send it. A pending record with none was rejected in a
   * browser, and exists only to keep its key for the same request.
   */
  readonly uses: number;
  /** Epoch milliseconds. */
  readonly createdAt: number;
}

export interface IntentStore {
  get(owner: string, name: string): Promise<IntentRecord | undefined>;
  /**
   * Replaces `expected` with `next`, where `undefined` is no record, and says whether it did. It does
   * not if the stored record differs from `expected` in its version, key, state or uses.
   */
  swap(
    owner: string,
    name: string,
    expected: IntentRecord | undefined,
    next: IntentRecord | undefined,
  ): Promise<boolean>;
  list(owners: Owners): Promise<IntentRecord[]>;
  /**
   * Deletes and counts the records that are `done` or have no uses, were made by `createdBy`, and whose
   * version is at most `version`.
   */
  prune(owners: Owners, createdBy: number, version: number): Promise<number>;
}

/** One owner, or all whose name begins with `prefix`. */
export type Owners = string | { readonly prefix: string };

export interface NewEntry {
  readonly id: string;
  readonly lane: string | null;
  /** The outbox's own versioned record of the request. */
  readonly record: string;
  /** A Blob only in a store that `keepsBlobs`. */
  readonly body: Bytes | Blob | null;
  /** Names this state of the entry. A claim or a settlement replaces it, which shuts out stale holders. */
  readonly token: string;
  /**
   * When it comes due, in epoch milliseconds, if it is added at the front of its lane or in none. An entry that
   * comes to the front later may be due at once, so the outbox keeps this time in the record too.
   */
  readonly notBefore?: number | undefined;
}

/** All times are epoch milliseconds on the store's clock. */
export interface StoredEntry extends Omit<NewEntry, 'notBefore'> {
  readonly owner: string;
  /** Why it is parked, or `null` while it is pending. */
  readonly reason: string | null;
  readonly attempts: number;
  /** When it may first have reached the server. */
  readonly doubtAt: number | null;
  readonly addedAt: number;
  /** From when it can be claimed. `null` while it is parked, or behind another in its lane. */
  readonly dueAt: number | null;
}

export type EntrySummary = Omit<StoredEntry, 'body'>;

export interface ListedEntry extends EntrySummary {
  /** Its position in the order added, for `after`. It still works once the entry is gone. */
  readonly cursor: string;
}

/**
 * What replaces the changeable part of an entry. It keeps its body unless `body` is set. An entry that is
 * behind another in its lane stays there, and does not come due.
 */
export interface EntryChange
  extends Pick<StoredEntry, 'record' | 'token' | 'reason' | 'attempts' | 'doubtAt'> {
  readonly body?: Bytes | Blob | undefined;
  /** How long until it is due again. A parked entry is never due, unless it is `unreported`. */
  readonly delayMs: number;
  /** An exact time for that, in place of `delayMs`. */
  readonly delayUntil?: number | undefined;
  /** It is parked, and `onParked` has not been called yet. So it comes due like a pending one. */
  readonly unreported?: boolean | undefined;
}

export interface ClaimRequest {
  readonly token: string;
  readonly leaseMs: number;
  readonly limit: number;
  /** Takes only what was due by this time on the store's clock. @default now */
  readonly dueBy?: number | undefined;
  /** Takes only this entry. */
  readonly id?: string | undefined;
  /** Takes only entries with no attempts, and those that came due last first. */
  readonly untried?: boolean | undefined;
  /** With `untried`, takes those that have been due longest first. */
  readonly oldestFirst?: boolean | undefined;
}

/** An entry as it was before the claim. */
export interface DueEntry extends StoredEntry {
  readonly dueAt: number;
}

export interface Claim {
  readonly entries: DueEntry[];
  /** The store's clock, in epoch milliseconds. */
  readonly now: number;
}

export interface DueOwnersRequest {
  readonly prefix: string;
  /** The last owner of the page before, or `''`. */
  readonly after: string;
  readonly limit: number;
  /** As in a claim. */
  readonly dueBy?: number | undefined;
}

export interface EntryCounts {
  readonly pending: number;
  readonly parked: number;
  /** How many are parked for each reason that has any. */
  readonly byReason: Record<string, number>;
  /** Of the entry, pending or parked, that was added first. `undefined` if there is none. */
  readonly oldestAddedAt: number | undefined;
  /** The earliest `dueAt` among the pending entries that are due now. `undefined` if there is none. */
  readonly oldestDueAt: number | undefined;
}

/**
 * `'delayed'` entries have a `dueAt` that is still to come. `'future'` ones show that the clock has been set back:
 * the later of their `addedAt` and `doubtAt` is still to come too, and they are due no sooner than that.
 */
export type EntryFilter = 'pending' | 'parked' | 'delayed' | 'future';

export interface ListRequest {
  /** Lists only the entries that are parked for this reason. */
  readonly reason?: string | undefined;
  /** Lists only the entries that were added after the one with this `cursor`. */
  readonly after?: string | undefined;
  /** Only the entries whose token starts with this are needed. A store may ignore it, and list the others too. */
  readonly tokenPrefix?: string | undefined;
}

/**
 * A queue in which only the first entry of each lane is ever due. The rest are in no index that a claim
 * reads, so the cost of a claim does not depend on how many wait. An entry that comes to the front has
 * been due since it was added.
 */
export interface EntryStore {
  /** A `body` may be a Blob or a File, which the store returns as a Blob and never reads into memory. */
  readonly keepsBlobs?: true;
  /**
   * If the id is taken, it adds nothing and returns the entry that has it. If it cannot tell whether the
   * entry was added, it rejects with an error whose `outcome` is `'unknown'`.
   *
   * `transaction` is the caller's own, of a kind that the store names. An entry that is not ready yet comes
   * as a promise, so that the store can see which transaction is open now: if that rolls back meanwhile,
   * nothing is added.
   */
  add(
    owner: string,
    entry: NewEntry | Promise<NewEntry>,
    transaction?: unknown,
  ): Promise<NewEntry | undefined>;
  /**
   * Takes the entries that have been due longest. Each gets the token, and is due again when the lease
   * ends. Unless it is parked, it also gets one more attempt, and a `doubtAt` if it had none.
   */
  claim(owner: string, request: ClaimRequest): Promise<Claim>;
  /** A page of the owners that have an entry due, in any fixed order. */
  dueOwners(request: DueOwnersRequest): Promise<string[]>;
  /** These three act only if the entry still has `token`, and say whether they did. */
  renew(owner: string, id: string, token: string, leaseMs: number): Promise<boolean>;
  update(owner: string, id: string, token: string, change: EntryChange): Promise<boolean>;
  /** With no token, it removes the entry whoever holds it. */
  remove(owner: string, id: string, token?: string): Promise<boolean>;
  get(owner: string, id: string): Promise<StoredEntry | undefined>;
  /** In the order added. It rejects with a TypeError if `after` is not a cursor. */
  list(
    owners: Owners,
    filter: EntryFilter | undefined,
    limit: number,
    request?: ListRequest,
  ): Promise<ListedEntry[]>;
  count(owners: Owners): Promise<EntryCounts>;
  /** The store's clock, in epoch milliseconds. */
  now(): Promise<number>;
}
