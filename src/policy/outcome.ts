import type { Outcome } from '../errors/errors.js';
import { isSuccess } from './classify.js';

/** What was seen of a failed attempt. */
export interface Evidence {
  /** The request may have reached the server. */
  sent: boolean;
  /** 0 if no answer began, or the one that did may not be the API's answer to this request. */
  status: number;
  replayed: boolean;
  /** The server said that an earlier request with this key is still running. */
  running: boolean;
}

/**
 * What one attempt tells us about the write:
 * - `'none'`: this attempt did nothing, which says nothing of earlier ones.
 * - `'settled'`: the server has refused this key for good, so no attempt did anything.
 */
export type Effect = 'none' | 'doubt' | 'applied' | 'settled';

export function effectOf({ sent, status, replayed, running }: Evidence): Effect {
  if (!sent) return 'none';
  if (isSuccess(status) || status === 303) return 'applied';
  if (status < 400 || status >= 500 || running) return 'doubt';
  return replayed ? 'settled' : 'none';
}

/** Doubt is sticky: only a success or a replayed refusal ends it. Nothing undoes a success. */
export function foldOutcome(before: Outcome, effect: Effect): Outcome {
  if (before === 'applied' || effect === 'applied') return 'applied';
  if (effect === 'none') return before;
  return effect === 'doubt' ? 'unknown' : 'not-applied';
}
