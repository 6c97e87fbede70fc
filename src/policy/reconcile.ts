import type { Outcome } from '../base/errors.js';
import { isIdempotent } from './methods.js';
import type { Effect } from './outcome.js';

/** What decides whether sending a write again, as it is, could still tell what became of it. */
export interface Replay {
  method: string;
  keyed: boolean;
  /** The key is too old to send, or will be by the time that a retry is due. */
  keyExpired: boolean;
  /** The server has stored a 5xx as its answer to the key, and will give no other. */
  storedFailure: boolean;
}

/** Whether only a check can settle a write in doubt. A PUT or DELETE with no key can simply be repeated. */
export function isBeyondReplay({ method, keyed, keyExpired, storedFailure }: Replay): boolean {
  return keyed ? keyExpired || storedFailure : !isIdempotent(method);
}

/** What a `reconcile.check` said, and when. */
export interface CheckEvidence {
  said: Outcome;
  /** From the latest time at which an attempt in doubt can have ended to the start of the check. */
  sinceDoubtMs: number;
  /** The longest that a write can take to show up in a check, if the caller knows. */
  withinMs: number | undefined;
}

/** A write that was found was applied. One that was not found may still land, until `within` has passed. */
export function effectOfCheck({ said, sinceDoubtMs, withinMs = Infinity }: CheckEvidence): Effect {
  if (said === 'applied') return 'applied';
  return said === 'not-applied' && sinceDoubtMs >= withinMs ? 'ruled-out' : 'none';
}

/** Checks go on until the deadline, so even a `retry.baseDelay` of 0 must not make them spin. */
const SHORTEST_BACKOFF_MS = 20;

/**
 * The wait after a check that settled nothing. One that found nothing too early is repeated no later than when
 * it would be believed. `sinceDoubtMs` is counted up to now.
 */
export function checkDelayMs(
  { said, sinceDoubtMs, withinMs = Infinity }: CheckEvidence,
  outcome: Outcome,
  backoffMs: number,
): number {
  const isTooEarly = said === 'not-applied' && outcome === 'unknown';
  // A timer may fire up to a millisecond early.
  const untilBelievedMs = isTooEarly ? withinMs - sinceDoubtMs + 1 : Infinity;
  return Math.max(0, Math.min(untilBelievedMs, Math.max(backoffMs, SHORTEST_BACKOFF_MS)));
}
