import { AbortError, type Outcome, RequestError } from '../../base/errors.js';
import { isObject, membersOf } from '../../base/json.js';

/** Most SDKs drop a failed `Response` and keep a copy of its headers, so the outcome travels in one. */
export const OUTCOME_HEADER = 'surefetch-outcome';

/** Where SDKs keep what they wrap. The last two are Stripe's. */
const WRAPPED_IN = ['cause', 'response', 'detail', 'exception'];

/** A signal's reason belongs to the caller, so its outcome is kept beside it. */
const outcomesOfAborts = new WeakMap<object, Outcome>();

/**
 * Whether a failed write happened. `value` is a `RequestError`, a failed `Response` from `toFetch`, or an
 * SDK's error that wraps either. Anything else gives `undefined`, which does not mean `'not-applied'`.
 */
export function outcomeOf(value: unknown): Outcome | undefined {
  // The loop also visits what it adds to the set, once each.
  const chain = new Set([value]);
  for (const link of chain) {
    if (link instanceof RequestError) return link.outcome;
    if (!isObject(link)) continue;
    const outcome = outcomesOfAborts.get(link) ?? outcomeInHeaders(link.headers);
    if (outcome) return outcome;
    for (const name of WRAPPED_IN) chain.add(link[name]);
  }
  return undefined;
}

function outcomeInHeaders(headers: unknown): Outcome | undefined {
  const { get, [OUTCOME_HEADER]: copied } = membersOf(headers);
  const value = typeof get === 'function' ? get.call(headers, OUTCOME_HEADER) : copied;
  return /^(not-applied|applied|unknown)$/.test(value) ? value : undefined;
}

/** What `fetch` would reject with: the signal's reason after an abort, and otherwise a TypeError. */
export function rejectionOf(error: RequestError): unknown {
  if (!(error instanceof AbortError)) return new TypeError('fetch failed', { cause: error });
  const { cause: reason, outcome } = error;
  if (isObject(reason)) {
    // One signal can abort several calls. If their outcomes differ, only 'unknown' is true of all.
    const earlier = outcomesOfAborts.get(reason) ?? outcome;
    outcomesOfAborts.set(reason, earlier === outcome ? outcome : 'unknown');
  }
  return reason;
}
