import type { Awaitable } from '../../base/types.js';
import type { Context } from '../../core/call/hooks.js';

/** The write that a check must look for. */
export interface CheckRequest {
  readonly method: string;
  /** With its query, which may hold secrets. */
  readonly url: string;
  /** The path before `params` were filled in, with no query. */
  readonly route: string;
  /** Parsed if it is JSON, and otherwise the text, bytes or Blob that was sent. A stream is not kept. */
  readonly body: unknown;
  readonly scope: string | undefined;
  readonly context: Context;
  /**
   * Aborts when the call does, and when the check has taken `timeout`. Pass it to the check's requests, so that
   * they do not trigger another check.
   */
  readonly signal: AbortSignal;
}

/** Any other value, or a throw, means that the check cannot tell. */
export type CheckAnswer = { outcome: 'applied'; data?: unknown } | { outcome: 'not-applied' | 'unknown' };

/** How to look up a write that is in doubt, by a reference of your own. */
export interface Reconcile {
  /** The longest that a write can take to appear in `check`, in milliseconds. Without it, no write is resent. */
  within?: number | undefined;
  /**
   * The methods that a client's `reconcile` covers. Add PUT or DELETE if repeating one is not safe on your server.
   * On a call, `reconcile` covers that call whatever its method.
   * @default ['POST', 'PATCH']
   */
  methods?: readonly string[] | undefined;
  /** Looks for the write. It may run many times, so it must only read. */
  check(request: CheckRequest): Awaitable<CheckAnswer | undefined>;
}

export interface ReconcileOptions {
  /** Looks up a write that is in doubt, and resends it once it is known to be missing. */
  reconcile?: false | Reconcile | undefined;
}
