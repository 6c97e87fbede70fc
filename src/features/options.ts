import type { ProblemError, RequestError } from '../base/errors.js';
import type { Schema } from '../base/schema.js';
import type { Payload, Transport } from '../http/transport.js';
import type { Store } from '../stores/store.js';

type Awaitable<T> = T | Promise<T>;

/** An interface is no `Record`, having no index signature, so its values are checked only at run time. */
type Members<Value> = Record<string, Value> | (object & NotBuiltIn);

/** Rules out lists, promises and functions. */
interface NotBuiltIn {
  [Symbol.iterator]?: never;
  [Symbol.toStringTag]?: never;
  [Symbol.hasInstance]?: never;
}

/** Names match without regard to case. `undefined` removes a header that was set further out. */
export type HeadersInput =
  Members<string | number | undefined> | Iterable<readonly [string, string | number | undefined]>;

type QueryValue = string | number | bigint | boolean | Date | null | undefined;

/** An array repeats its key, `undefined` and `null` are dropped, and a Date is sent as ISO 8601. */
export type Query = Members<QueryValue | readonly QueryValue[]> | URLSearchParams;

export type Body =
  | string
  | ArrayBuffer
  | ArrayBufferView
  | Blob
  | FormData
  | URLSearchParams
  | ReadableStream<Uint8Array>
  | AsyncIterable<Uint8Array>;

export interface AuthContext {
  /** The last credentials got a 401: fetch new ones, and keep them for the calls that follow. */
  refresh: boolean;
  method: string;
  url: string;
  headers: Headers;
  /** Exactly what will be sent. */
  body: Payload | undefined;
  scope: string | undefined;
  /** Aborts when no call waits for the answer any more. */
  signal: AbortSignal;
}

/** Returns the Authorization value, a map of headers, or nothing to send no credentials. */
export type Auth = (context: AuthContext) => Awaitable<string | HeadersInput | null | undefined>;

export interface RetryOptions {
  /** How many retries may follow the first attempt. @default 3 */
  limit?: number | undefined;
  /** The longest first wait, in milliseconds. It doubles with each attempt. @default 250 */
  baseDelay?: number | undefined;
  /** Where the doubling stops, in milliseconds. The server may ask for longer. @default 10_000 */
  maxDelay?: number | undefined;
  /** `false` keeps retrying against an origin where retries keep failing. @default true */
  budget?: boolean | undefined;
  /** A boolean overrules what counts as transient. It never makes an unrepeatable request repeatable. */
  when?: ((error: RequestError) => boolean | undefined) | undefined;
}

export interface IdempotencyOptions {
  /** @default 'Idempotency-Key' */
  header?: string | undefined;
  /** The IETF draft quotes the key; most vendors take it bare. @default 'quoted' */
  format?: 'quoted' | 'bare' | undefined;
  /** Sends the key as this member of the JSON body, and not as a header. */
  field?: string | undefined;
  /** How long the server remembers a key, in milliseconds. @default 30 minutes */
  retention?: number | undefined;
  /** Whether a failure means that the first request is still running. @default a 409 or 423 does */
  inProgress?: ((error: ProblemError) => boolean | undefined) | undefined;
  /** A path that issues message ids. Each POST first takes a `Location` there, and is sent to that. */
  reserve?: string | undefined;
}

export interface AttemptEvent {
  method: string;
  /** The path before `params` were filled in, with no query. */
  route: string;
  /** Counted from 1. In `onRetry` it is the attempt that failed. */
  attempt: number;
}

export interface RetryEvent extends AttemptEvent {
  /** The wait before the next attempt, in milliseconds. */
  delay: number;
  error: RequestError;
}

export interface SettledEvent extends AttemptEvent {
  /** Absent if the call did not end on an answer. */
  status: number | undefined;
  /** Of the whole call, in milliseconds. */
  duration: number;
  error: RequestError | undefined;
}

/** Handed to `fetch` as they are, with any keys that a framework adds to `RequestInit`. */
type FetchInit = OrUndefined<
  Omit<RequestInit, 'method' | 'headers' | 'body' | 'redirect' | 'signal' | 'window'>
>;

type OrUndefined<T> = { [Name in keyof T]: T[Name] | undefined };

/** Options for a client or a single call. Durations are milliseconds, and `Infinity` lifts a limit. */
export interface ClientOptions extends FetchInit {
  /** Its path and query are kept on every call, and a call to another origin is refused. */
  baseUrl?: string | URL | undefined;
  headers?: HeadersInput | undefined;
  /** Asked for credentials before each attempt. */
  auth?: Auth | undefined;
  /** Declares that the server honours idempotency keys, so POST and PATCH get one. @default false */
  idempotency?: boolean | IdempotencyOptions | undefined;
  /** Where intents and outbox entries are kept. */
  store?: Store | undefined;
  /** The user or tenant whose intents and outbox entries these are. */
  scope?: string | undefined;
  /** For one attempt, body included. @default 30_000 */
  timeout?: number | undefined;
  /** For the whole call: attempts, waits, `auth` and the store. @default 120_000 */
  deadline?: number | undefined;
  /** `false` turns retries off. */
  retry?: false | RetryOptions | undefined;
  /** Counted after decompression. @default 128 MiB */
  maxResponseBytes?: number | undefined;
  /** @default JSON.parse */
  parseJson?: ((text: string) => unknown) | undefined;
  /** @default JSON.stringify */
  stringifyJson?: ((value: unknown) => string | undefined) | undefined;
  /** Used by the default transport. @default the global `fetch`, looked up on each call */
  fetch?: ((request: Request, init: RequestInit) => Promise<Response>) | undefined;
  /** @default ky over `fetch` */
  transport?: Transport | undefined;
  /** Maps an API's own error envelope to Problem Details members. Annotate `body` with its shape. */
  toProblem?(body: unknown): object | undefined;
  /** Leaves redirects to the runtime, which may forward headers and turn a write into a GET. */
  redirect?: 'follow' | undefined;
  /** A client's signal and a call's both abort. */
  signal?: AbortSignal | null | undefined;
  /** Observers. One that throws changes nothing. */
  onAttempt?: ((event: AttemptEvent) => void) | undefined;
  onRetry?: ((event: RetryEvent) => void) | undefined;
  onSettled?: ((event: SettledEvent) => void) | undefined;
}

/** What each value of `as`, other than `'json'`, resolves to. */
export interface BodyAs {
  text: string;
  bytes: Uint8Array<ArrayBuffer>;
  blob: Blob;
  stream: ReadableStream<Uint8Array>;
}

export interface CallOptions extends ClientOptions {
  /** Fills each `{name}` in the path, as one encoded segment. */
  params?: Members<string | number | bigint | boolean> | undefined;
  query?: Query | undefined;
  /** Serialised once, so that every attempt sends the same bytes. */
  json?: unknown;
  /** Frozen like `json`. A stream is sent once and never retried. */
  body?: Body | null | undefined;
  /** With `'stream'`, the time and size limits end at the headers. @default 'json' */
  as?: 'json' | keyof BodyAs | undefined;
  /** Any Standard Schema. It validates the data and gives its type. */
  schema?: Schema | undefined;
  /** Names this write, so that its key outlives the process. Needs `store` and `idempotency`. */
  intent?: string | undefined;
  /** Your own key. It declares that the server honours keys for this call. */
  idempotencyKey?: string | undefined;
  /** This POST only reads: it is retried like a GET, with no key. @default false */
  safe?: boolean | undefined;
}
