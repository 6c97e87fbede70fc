import type { Outcome } from '../base/errors.js';
import { isSuccess } from './classify.js';

/** What was seen of a failed attempt that may have reached the server. */
export interface Evidence {
  /** 0 if no answer began. */
  status: number;
  replayed: boolean;
  /** The server said that an earlier request with this key is still running. */
  running: boolean;
  /** The runtime followed a redirect, so the answer is to some later request. */
  redirected: boolean;
  /** The answer is an HTML page where JSON was expected, so it may be a portal's. */
  html: boolean;
  /** A browser may have sent the keyed request twice, and the answer is then to the copy. */
  maybeCopy: boolean;
}

/**
 * What one attempt tells us about the write:
 * - `'none'`: this attempt did nothing, which says nothing of earlier ones.
 * - `'settled'`: the server has refused this key for good, so no attempt did anything.
 */
export type Effect = 'none' | 'doubt' | 'applied' | 'settled';

export function effectOf({ status, replayed, running, redirected, html, maybeCopy }: Evidence): Effect {
  if (redirected) return 'doubt';
  if (isSuccess(status) || status === 303) return html ? 'doubt' : 'applied';
  if (status < 400 || status >= 500 || running) return 'doubt';
  if (replayed) return 'settled';
  // A rate limiter answers before the key is looked up, and may have refused only the copy.
  return status === 429 && maybeCopy ? 'doubt' : 'none';
}

/** Doubt is sticky: only a success or a replayed refusal ends it. Nothing undoes a success. */
export function foldOutcome(before: Outcome, effect: Effect): Outcome {
  if (before === 'applied' || effect === 'applied') return 'applied';
  if (effect === 'none') return before;
  return effect === 'doubt' ? 'unknown' : 'not-applied';
}
