import type { RequestError } from '../../base/errors.js';
import type { Awaitable } from '../../base/types.js';

// What a user's code sees of a call: its result, and the arguments of plugins and observers.

export interface Result<Data = unknown> {
  data: Data;
  status: number;
  headers: Headers;
  /** The URL that responded, after any redirects. */
  url: string;
  attempts: number;
  idempotencyKey: string | undefined;
  /** The server sent its stored response to an earlier request with the same key. */
  replayed: boolean;
  /** Set if the response was lost and `data` is from `reconcile.check`. `status` is then 200, with no headers. */
  reconciled?: boolean | undefined;
}

/** The `context` option, merged from client to call. Add to this interface to give its members types. */
export interface Context {
  [name: string]: unknown;
}

interface CallFacts {
  /** A UUID, the same for all attempts of one call. */
  readonly id: string;
  readonly method: string;
  /** The path before `params` were filled in, with no query. */
  readonly route: string;
  readonly context: Context;
  readonly scope: string | undefined;
  /** The outbox entry that the call delivers. */
  readonly entryId: string | undefined;
  /** A `call` plugin runs before an intent's or a reserved key is known, and finds it in the result or the error. */
  readonly idempotencyKey: string | undefined;
}

export interface PluginRequest extends CallFacts {
  /** With its query, which may hold secrets. */
  readonly url: string;
  /** Aborts when the call is aborted or runs out of time. */
  readonly signal: AbortSignal;
  /** Changes made before `next()` are sent. The idempotency key must stay as it is. */
  readonly headers: Headers;
}

export interface AttemptRequest extends PluginRequest {
  /** Counted from 1. */
  readonly attempt: number;
}

/** Continues the call or the attempt. It works once, and rejects with a `RequestError`. */
export type Next = () => Promise<Result>;

/** Time before `next()` counts towards the `deadline` and not the `timeout`, and nothing is sent during it. */
export interface Plugin {
  /** Wraps a whole call. What it returns is the caller's result. */
  call?: ((request: PluginRequest, next: Next) => Awaitable<Result>) | undefined;
  /** Wraps each attempt, outside `auth`. What it returns is ignored. */
  attempt?: ((request: AttemptRequest, next: Next) => unknown) | undefined;
}

export interface AttemptEvent extends CallFacts {
  /** Counted from 1. In `onRetry` it is the attempt that failed. */
  attempt: number;
}

export interface RetryEvent extends AttemptEvent {
  /** The wait before the next attempt, in milliseconds. The rate-limit queue may add to it. */
  delay: number;
  error: RequestError;
}

export interface SettledEvent extends AttemptEvent {
  /** `undefined` if the call did not end with a response. */
  status: number | undefined;
  /** The time that the whole call took, in milliseconds. */
  duration: number;
  error: RequestError | undefined;
}
