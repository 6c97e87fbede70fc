import type { Outcome, ProblemError, RequestError } from '../../base/errors.js';
import type { CallOptions } from '../options.js';

/**
 * - `'rejected'`: the server refused it, or replayed a failure.
 * - `'expired'`: it may have been applied, and its key is too old to send again, or is now sent another way.
 * - `'unreadable'`: its record or body is damaged, or a later release wrote it.
 */
export type ParkReason = 'rejected' | 'expired' | 'unreadable';

export interface DeliveredEvent<Meta> {
  id: string;
  meta: Meta;
  /** `undefined` if the answer was empty, or the write was applied and its answer could not be read. */
  data: unknown;
}

export interface ParkedEvent<Meta> {
  id: string;
  meta: Meta;
  reason: ParkReason;
  outcome: Outcome;
  /** Of the send that parked it, if there was one. */
  error: RequestError | undefined;
}

export interface OutboxOptions<Meta = unknown> {
  /** How many entries this outbox sends at once. @default 8 */
  concurrency?: number | undefined;
  /** How long a claim lasts unless it is renewed, in milliseconds. @default 60_000 */
  lease?: number | undefined;
  /** The entry is deleted once this resolves, so it may run twice. If it throws, the entry is sent again. */
  onDelivered?: ((event: DeliveredEvent<Meta>) => unknown) | undefined;
  /** One that throws changes nothing. */
  onParked?: ((event: ParkedEvent<Meta>) => unknown) | undefined;
  /** Hears of what no caller is waiting for: a store that fails after `start()`, or an `onDelivered` that throws. */
  onError?: ((error: unknown) => unknown) | undefined;
}

export interface AddOptions<Meta = unknown>
  extends Pick<CallOptions, 'json' | 'params' | 'query' | 'headers' | 'timeout' | 'context'> {
  body?: string | ArrayBuffer | ArrayBufferView | Blob | FormData | URLSearchParams | undefined;
  /** If it is already queued, nothing is added. @default a UUID */
  id?: string | undefined;
  /** Your own data about the entry, stored as JSON. */
  meta?: Meta | undefined;
  /** Entries in one lane are sent in order, one at a time. */
  lane?: string | undefined;
  /** The `pg` client or SQLite database of your open transaction. The entry commits or rolls back with it. */
  transaction?: object | undefined;
}

export interface EntryInfo<Meta = unknown> {
  id: string;
  /** Both are `''` in an unreadable entry. */
  method: string;
  path: string;
  lane: string | undefined;
  meta: Meta;
  state: 'pending' | 'parked';
  reason: ParkReason | undefined;
  outcome: Outcome;
  attempts: number;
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

export interface FlushResult {
  /** By this flush. */
  delivered: number;
  /** Still in the store. */
  pending: number;
  parked: number;
}

export interface ReviveOptions {
  /** A corrected body. */
  json?: unknown;
  /** Sends it under a new key even though it may have been applied, and so may be applied twice. */
  force?: boolean | undefined;
}

/** Each method rejects with a TypeError for a bad argument, and with the store's error if that fails. */
export interface Outbox<Meta = unknown> {
  /** Resolves to the entry's id once the entry and its key are durable. */
  add(method: string, path: string, options?: AddOptions<Meta>): Promise<string>;
  /** Sends what is due, each entry once. */
  flush(): Promise<FlushResult>;
  /** Keeps sending: at once, on `add`, on reconnect and on a timer. */
  start(): void;
  /** Claims no more, and resolves once the sends in flight have finished. */
  stop(): Promise<void>;
  /** In the order added. */
  list(options?: { state?: 'pending' | 'parked'; limit?: number }): Promise<EntryInfo<Meta>[]>;
  get(id: string): Promise<EntryDetails<Meta> | undefined>;
  /** Deletes an entry, and says whether there was one. It cannot call back a send in flight. */
  discard(id: string): Promise<boolean>;
  /** Revives a parked entry in its place. Rejects if that could apply it twice, unless `force` is set. */
  retry(id: string, options?: ReviveOptions): Promise<void>;
}
