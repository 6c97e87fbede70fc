import type { Outcome, RequestError } from '../../base/errors.js';
import type { Awaitable, Members } from '../../base/types.js';
import type { CallOptions } from '../options.js';
import type { upload } from '../streams/upload.js';
import type { TusOptions } from '../streams/upload-state.js';
import type { Later } from './entry/later.js';
import type { LastError } from './entry/record.js';
import type { StoredProblem } from './entry/redact.js';

/**
 * - `'rejected'`: the server rejected it or replayed a failure, or its intent is in use for another request.
 * - `'expired'`: it may have been applied, and its key is too old to send again, or is now sent another way.
 * - `'unconfirmed'`: it may have been applied, and neither a replay nor `reconcile` can tell.
 * - `'exhausted'`: it has had `maxAttempts`.
 * - `'unresolved'`: `resolve` returned no value for one of its `later` values.
 * - `'unreadable'`: its record or body is damaged, or a later release wrote it.
 */
export type ParkReason = 'rejected' | 'expired' | 'unconfirmed' | 'exhausted' | 'unresolved' | 'unreadable';

/** Says which entry a callback is about. */
export interface EntryEvent<Meta = unknown> {
  id: string;
  meta: Meta;
  scope: string;
}

export interface DeliveredEvent<Meta = unknown> extends EntryEvent<Meta> {
  /** `undefined` if the response was empty, or if the write was applied and its response could not be read. */
  data: unknown;
  status: number;
  headers: Headers;
  /** The response was lost, and `data` is from `reconcile`. */
  reconciled?: true;
}

export interface ParkedEvent<Meta = unknown> extends EntryEvent<Meta> {
  reason: ParkReason;
  outcome: Outcome;
  /** The error of the send that parked the entry. Only the first call for an entry has it. */
  error: RequestError | undefined;
}

export interface OutboxOptions<Meta = unknown, Ref = string> {
  /** `'all'` sends the entries of every scope under the base URL. @default the client's scope */
  scopes?: 'all' | undefined;
  /** How many entries this outbox sends at once. @default 8 */
  concurrency?: number | undefined;
  /** How long a claim lasts unless it is renewed, in milliseconds. @default 60_000 */
  lease?: number | undefined;
  /** After this many attempts an entry is parked as `'exhausted'`. @default Infinity */
  maxAttempts?: number | undefined;
  /** `upload` from `surefetch/streams`, for entries that are `resumable`. */
  upload?: typeof upload | undefined;
  /**
   * A scope's entries are sent only while this returns `true`. Their keys do not age while they wait. In a browser
   * it replaces the rule that only the signed-in scope sends, so it must check the account.
   */
  canSend?: ((event: { scope: string }) => Awaitable<boolean | null | undefined>) | undefined;
  /**
   * Returns the value for `later(ref)`, before the entry's first attempt. After `undefined`, the entry waits if
   * `ref` is the id of another entry in the outbox. Otherwise it is parked.
   */
  resolve?: ((ref: Ref, entry: EntryEvent<Meta>) => unknown) | undefined;
  /** The entry is deleted only once this resolves, so it may run twice. An entry with no key is not resent for it. */
  onDelivered?: ((event: DeliveredEvent<Meta>) => unknown) | undefined;
  /** Runs once the entry is parked, and again later if it throws or the process dies first. */
  onParked?: ((event: ParkedEvent<Meta>) => unknown) | undefined;
  /** Gets the errors that have no caller: from the store after `start()`, from a callback or from `auth`. */
  onError?: ((error: unknown) => unknown) | undefined;
}

export type EntryBody = string | ArrayBuffer | ArrayBufferView | Blob | FormData | URLSearchParams;

type Scalar = string | number | bigint | boolean;

type EntryField = Scalar | Date | Later | null | undefined | readonly EntryField[] | Members<unknown>;

/** What `update` and `retry` can change. `headers` and `query` change only the names that you pass. */
export interface EntryChanges<Meta = unknown> extends Pick<CallOptions, 'json' | 'timeout'> {
  body?: EntryBody | undefined;
  form?: Members<EntryField> | URLSearchParams | undefined;
  query?: Members<EntryField> | URLSearchParams | undefined;
  headers?: CallOptions['headers'] | Members<string | number | Later | undefined>;
  /** Your own data about the entry, stored as JSON. */
  meta?: Meta | undefined;
  /** It is not sent before this Date or epoch milliseconds, and holds up its lane. */
  runAt?: Date | number | undefined;
}

export interface AddOptions<Meta = unknown> extends EntryChanges<Meta>, Pick<CallOptions, 'context'> {
  params?: Members<Scalar | Later> | undefined;
  /** With `'text'`, any 2xx is a delivery, whatever its body. @default 'json' */
  as?: 'json' | 'text' | undefined;
  /** Sends `body` by tus, so that it resumes after a dropped connection. It needs the outbox's `upload`. */
  resumable?: TusOptions | undefined;
  /** If this id is queued with the same request, nothing is added. With another, `add` rejects. @default a UUID */
  id?: string | undefined;
  /** Names the write permanently. Direct calls and other entries under this name are the same write. */
  intent?: string | undefined;
  /** Entries in one lane are sent in order, one at a time. */
  lane?: string | undefined;
  /**
   * Your open transaction of pg, Kysely, Drizzle or postgres.js, or the store's SQLite database. The entry
   * commits or rolls back with it.
   */
  transaction?: object | undefined;
}

export interface EntryInfo<Meta = unknown> {
  id: string;
  /** Only in the list of an outbox for all scopes. */
  scope?: string;
  /** Both are `''` in an unreadable entry. */
  method: string;
  path: string;
  lane: string | undefined;
  meta: Meta;
  state: 'pending' | 'parked';
  reason: ParkReason | undefined;
  outcome: Outcome;
  attempts: number;
  /** Epoch milliseconds, on the store's clock. */
  addedAt: number;
  /** When its `runAt` comes, or its backoff or lease ends. `undefined` while it is parked, or behind another in its lane. */
  dueAt: number | undefined;
  /** A worker has claimed it. */
  sending: boolean;
  lastError: LastError | undefined;
}

export interface ListedEntryInfo<Meta = unknown> extends EntryInfo<Meta> {
  /** For `list({ after })`. It still works once the entry is gone. */
  cursor: string;
}

export interface EntryDetails<Meta = unknown> extends EntryInfo<Meta> {
  /** The value for `json`, a string for text, and otherwise bytes. IndexedDB returns a Blob, or a form with files, unchanged. */
  body: unknown;
  /** The last error response. */
  problem: StoredProblem | undefined;
  /** Use it to look the write up on the server. */
  idempotencyKey: string | undefined;
}

export interface OutboxStats {
  pending: number;
  parked: number;
  /** How many are parked for each reason that has any. */
  byReason: Partial<Record<ParkReason, number>>;
  /** When the scope's pause ends, in epoch milliseconds. Only for one scope, and only while it is paused. */
  pausedUntil?: number | undefined;
  /** When the oldest entry, pending or parked, was added. `undefined` if there is none. */
  oldestAddedAt: number | undefined;
  /**
   * When the entry that has been due longest came due, or `undefined` if none is due. It ignores entries that are
   * parked, being sent, or waiting for a later time, so an alert can use it.
   */
  oldestDueAt: number | undefined;
}

export interface FlushOptions {
  /** Skips the outbox's own backoff, but no wait that the server asked for. */
  now?: boolean | undefined;
}

export interface FlushResult {
  /** How many this flush delivered. */
  delivered: number;
  /** Still in the store. */
  pending: number;
  parked: number;
}

export interface StopOptions {
  /** When it aborts, so do the attempts in flight. Their entries stay pending, and in doubt. */
  signal?: AbortSignal | undefined;
  /** `false` leaves the scope signed in, so other tabs keep sending. Use it when a component unmounts. @default true */
  signOut?: boolean | undefined;
}

export interface ListOptions {
  state?: 'pending' | 'parked' | undefined;
  /** Lists only the entries that are parked for this reason. */
  reason?: ParkReason | undefined;
  /** The `cursor` of the last entry of the page before. */
  after?: string | undefined;
  limit?: number | undefined;
}

export interface RetryAllOptions {
  /** Retries only the entries that are parked for this reason. */
  reason?: ParkReason | undefined;
  /** Retries only the entries whose `lastError` has this HTTP status. */
  status?: number | undefined;
}

export interface OutboxChange<Meta = unknown> {
  /** `'updated'` is also a claim, a failed attempt and a `retry`. */
  type: 'added' | 'updated' | 'delivered' | 'parked' | 'discarded';
  id: string;
  meta: Meta;
  /** The response's data, if the entry was delivered. */
  data: unknown;
  /** Only from an outbox for all scopes. */
  scope?: string;
}

export interface ReviveOptions<Meta = unknown> extends EntryChanges<Meta> {
  /** Sends it as a new write even though it may have been applied, and so may be applied twice. */
  force?: boolean | undefined;
}

/**
 * The entries of one scope. Each method rejects with a TypeError for a bad argument, with the store's error
 * if that fails, and with an `OutboxError` if the store has not responded by the client's `deadline`.
 */
export interface OutboxScope<Meta = unknown> {
  /**
   * Resolves to the entry's id once the entry and its key are durable.
   * @throws OutboxError if the id is queued with another request, or the entry may or may not be stored.
   * @throws IntentError if the intent is in use for another request, or its key has expired.
   */
  add(method: string, path: string, options?: AddOptions<Meta>): Promise<string>;
  /** In the order added. */
  list(options?: ListOptions): Promise<ListedEntryInfo<Meta>[]>;
  get(id: string): Promise<EntryDetails<Meta> | undefined>;
  /** Changes an entry in its place. Resolves to `false`, with nothing changed, if it is gone, being sent or in doubt. */
  update(id: string, changes: EntryChanges<Meta>): Promise<boolean>;
  /** Makes a parked entry pending again, in its old place. Rejects if that could apply it twice, unless `force` is set. */
  retry(id: string, options?: ReviveOptions<Meta>): Promise<void>;
  /**
   * Calls `retry(id)` for each parked entry that matches, and resolves to how many it retried. An entry that
   * `retry` would reject, such as one that needs `force`, stays parked and is not counted.
   */
  retryAll(options?: RetryAllOptions): Promise<number>;
  /** Deletes an entry, and says whether there was one. It cannot cancel a request in flight. */
  discard(id: string): Promise<boolean>;
  /** Ends a pause, even one that the server asked for. Entries that wait only for a backoff come due. */
  resume(): Promise<void>;
  /** Counts the entries, without loading them. */
  stats(): Promise<OutboxStats>;
}

/** In an outbox for all scopes, `list`, `retryAll`, `resume` and `stats` cover them all, and the rest use the client's scope. */
export interface Outbox<Meta = unknown> extends OutboxScope<Meta> {
  /** @throws TypeError unless this outbox sends that scope's entries. */
  scope(name: string): OutboxScope<Meta>;
  /** Sends what is due, each entry once. It does not wait for a pause to end. */
  flush(options?: FlushOptions): Promise<FlushResult>;
  /** Keeps sending: at once, on `add`, on reconnect and on a timer. In a browser, it also signs the scope in. */
  start(): void;
  /**
   * Starts no further attempt, and resolves once those in flight have finished. In a browser, it also signs
   * the scope out for every tab and service worker. It rejects if it cannot store that.
   */
  stop(options?: StopOptions): Promise<void>;
  /** Calls back with each change to the entries, here or in another tab. Returns the function that stops it. */
  subscribe(listener: (changes: OutboxChange<Meta>[]) => unknown): () => void;
}
