import * as is from '../../base/checks.js';
import { isObject } from '../../base/json.js';
import type { Option } from '../../base/option-table.js';
import type { Awaitable } from '../../base/types.js';
import type { Context } from '../../core/call/hooks.js';

/** The write that a check is asked about. */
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
  /** Aborts when the call does, and when the check has taken `timeout`. */
  readonly signal: AbortSignal;
}

/** Any other answer, or a throw, means that the check cannot tell. */
export type CheckAnswer = { outcome: 'applied'; data?: unknown } | { outcome: 'not-applied' | 'unknown' };

/** How to look up a write that is in doubt, by a reference of your own. */
export interface Reconcile {
  /** The longest that a write can take to show up in `check`, in milliseconds. Without it, none is resent. */
  within?: number | undefined;
  /** Looks for the write. It may be asked many times, so it must only read. */
  check(request: CheckRequest): Awaitable<CheckAnswer | undefined>;
}

export const RECONCILE_OPTION: Option<Reconcile | false, Reconcile | undefined> & { default: undefined } = {
  rule: ['false or an object', (value) => value === false || isObject(value)],
  default: undefined,
  merge(_, given) {
    if (!given) return undefined;
    is.check('reconcile.check', given.check, is.callback);
    const { within } = is.checkAll('reconcile.', given, { within: is.amount, check: is.callback });
    return { within, check: given.check.bind(given) };
  },
};
