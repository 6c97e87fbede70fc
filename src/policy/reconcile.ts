import type { Outcome } from '../base/errors.js';
import type { Effect } from './outcome.js';

/** What a `reconcile.check` returned, and when. */
export interface CheckEvidence {
  said: Outcome;
  /** From the latest time at which an attempt in doubt can have ended to the start of the check. */
  sinceDoubtMs: number;
  /** The longest that a write can take to appear in a check, if the caller knows. */
  withinMs: number | undefined;
}

/** A write that was found was applied. One that was not found may still land, until `within` has passed. */
export function effectOfCheck({ said, sinceDoubtMs, withinMs = Infinity }: CheckEvidence): Effect {
  if (said === 'applied') return 'applied';
  return said === 'not-applied' && sinceDoubtMs >= withinMs ? 'ruled-out' : 'none';
}
