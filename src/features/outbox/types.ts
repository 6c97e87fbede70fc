import type { Outcome, ProblemError, RequestError } from '../../base/errors.js';
import type { Awaitable, Members } from '../../base/types.js';
import type { QueryValue } from '../../http/request/url.js';
import type { CallOptions } from '../options.js';
import type { Later } from './later.js';

/**
 * - `'rejected'`: the server refused it or replayed a failure, or its intent is in use for another request.
 * - `'expired'`: it may have been applied, and its key is too old to send again, or is now sent another way.
 * - `'exhausted'`: it has had `maxAttempts`.
 * - `'unresolved'`: `resolve` gave no value for one of its `later` values.
 * - `'unreadable'`: its record or body is damaged, or a later release wrote it.
 */
export type ParkReason = 'rejected' | 'expired' | 'exhausted' | 'unresolved' | 'unreadable';

/** Says which entry a callback is about. */
export interface EntryEvent<Meta = unknown> {
  id: string;
  meta: Meta;
  scope: string;
}

export interface DeliveredEvent<Meta = unknown> extends EntryEvent<Meta> {
  /** `undefined` if the answer was empty, or the write was applied and its answer could not be read. */
  data: unknown;
  status: number;
  headers: Headers;
}

export interface ParkedEvent<Meta = unknown> extends EntryEvent<Meta> {
  reason: ParkReason;
  outcome: Outcome;
  /** Of the send that parked it, if there was one and this is the first call about it. */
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
  /** While it gives `false`, the scope's entries wait, and their keys do not age. */
  canSend?: ((event: { scope: string }) => Awaitable<boolean>) | undefined;
  /** Gives the value for `later(ref)`, before the entry's first attempt. `undefined` parks the entry. */
  resolve?: ((ref: Ref, entry: EntryEvent<Meta>) => unknown) | undefined;
  /** The entry is deleted once this resolves, so it may run twice. If it throws, the entry is sent again. */
  onDelivered?: ((event: DeliveredEvent<Meta>) => unknown) | undefined;
  /** Runs once the entry is parked, and again later if it throws or the process dies first. */
  onParked?: ((event: ParkedEvent<Meta>) => unknown) | undefined;
  /** Hears of what no caller is waiting for: a store that fails after `start()`, or a callback or `auth` that throws. */
  onError?: ((error: unknown) => unknown) | undefined;
}

export type EntryBody = string | ArrayBuffer | ArrayBufferView | Blob | FormData | URLSearchParams;

export interface AddOptions<Meta = unknown>
  extends Pick<CallOptions, 'json' | 'headers' | 'timeout' | 'context'> {
  params?: Members<string | number | bigint | boolean | Later> | undefined;
  query?: Members<QueryValue | Later | readonly (QueryValue | Later)[]> | URLSearchParams | undefined;
  body?: EntryBody | undefined;
  /** If it is queued with the same request, nothing is added. With another, `add` rejects. @default a UUID */
  id?: string | undefined;
  /** Shares the entry's key with direct calls, and with other entries, under this name. */
  intent?: string | undefined;
  /** Your own data about the entry, stored as JSON. */
  meta?: Meta | undefined;
  /** Entries in one lane are sent in order, one at a time. */
  lane?: string | undefined;
  /**
   * Your open transaction of pg, Kysely, Drizzle or postgres.js, or the store's SQLite database. The entry
   * commits or rolls back with it.
   */
  transaction?: object | undefined;
}

export interface LastError {
  name: string;
  message: string;
  /** `undefined` if no answer came. */
  status: number | undefined;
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
  /** When its own backoff or lease ends. `undefined` while it is parked, or behind another in its lane. */
  dueAt: number | undefined;
  /** A worker has claimed it. */
  sending: boolean;
  lastError: LastError | undefined;
}

export type StoredProblem = Pick<
  ProblemError,
  'status' | 'type' | 'title' | 'detail' | 'instance' | 'extensions' | 'fieldErrors'
>;

export interface EntryDetails<Meta = unknown> extends EntryInfo<Meta> {
  /** The value for `json`, a string for text, and otherwise bytes. */
  body: unknown;
  /** The last failing answer. */
  problem: StoredProblem | undefined;
  /** To look the write up on the server. A PUT or DELETE may have none. */
  idempotencyKey: string | undefined;
}

export interface OutboxStats {
  pending: number;
  parked: number;
  /** Of the entry, pending or parked, that was added first. `undefined` if there is none. */
  oldestAddedAt: number | undefined;
}

export interface FlushOptions {
  /** Skips the outbox's own backoff, but no wait that the server asked for. */
  now?: boolean | undefined;
}

export interface FlushResult {
  /** By this flush. */
  delivered: number;
  /** Still in the store. */
  pending: number;
  parked: number;
}

export interface StopOptions {
  /** When it aborts, so do the attempts in flight. Their entries stay pending, and in doubt. */
  signal?: AbortSignal | undefined;
}

export interface ListOptions {
  state?: 'pending' | 'parked' | undefined;
  limit?: number | undefined;
}

export interface ReviveOptions {
  /** A corrected body, as in `add`. */
  json?: unknown;
  body?: EntryBody | undefined;
  /** Sends it under a new key even though it may have been applied, and so may be applied twice. */
  force?: boolean | undefined;
}

/**
 * The entries of one scope. Each method rejects with a TypeError for a bad argument, with the store's error
 * if that fails, and with an `OutboxError` if the store has not answered by the client's `deadline`.
 */
export interface OutboxScope<Meta = unknown> {
  /**
   * Resolves to the entry's id once the entry and its key are durable.
   * @throws OutboxError if the id is queued with another request, or the entry may or may not be stored.
   * @throws IntentError if the intent is in use for another request, or its key has expired.
   */
  add(method: string, path: string, options?: AddOptions<Meta>): Promise<string>;
  /** In the order added. */
  list(options?: ListOptions): Promise<EntryInfo<Meta>[]>;
  get(id: string): Promise<EntryDetails<Meta> | undefined>;
  /** Revives a parked entry in its place. Rejects if that could apply it twice, unless `force` is set. */
  retry(id: string, options?: ReviveOptions): Promise<void>;
  /** Deletes an entry, and says whether there was one. It cannot call back a send in flight. */
  discard(id: string): Promise<boolean>;
  /** Counts, without loading any entry. */
  stats(): Promise<OutboxStats>;
}

/** In an outbox for all scopes, `list` and `stats` cover them all, and the rest use the client's scope. */
export interface Outbox<Meta = unknown> extends OutboxScope<Meta> {
  /** @throws TypeError unless this outbox sends that scope's entries. */
  scope(name: string): OutboxScope<Meta>;
  /** Sends what is due, each entry once. It does not wait out a pause. */
  flush(options?: FlushOptions): Promise<FlushResult>;
  /** Keeps sending: at once, on `add`, on reconnect and on a timer. */
  start(): void;
  /** Starts no further attempt, and resolves once those in flight have finished. */
  stop(options?: StopOptions): Promise<void>;
  /** Calls back after any change to the entries, here or in another tab. Returns the function that stops it. */
  subscribe(listener: () => unknown): () => void;
}
