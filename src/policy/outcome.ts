import type { Outcome } from '../base/errors.js';

/** What was seen of an attempt that may have reached the server. */
export interface Evidence {
  method: string;
  /** The request carried an idempotency key. */
  keyed: boolean;
  /** 0 if no response began. For a 2xx, it is the status that `isRefusal` gave, if it gave one. */
  status: number;
  /** The response is a 4xx, or a 2xx that `isRefusal` takes for one. */
  rejected: boolean;
  /** The credentials were rejected: a 401, or a response that `refreshWhen` counts as one. */
  unauthorized: boolean;
  /** The rejection asks for a retry, as a 408 or a 403 that names a wait does. */
  temporary: boolean;
  replayed: boolean;
  /** The server may have forgotten the key since an attempt was lost, so a replay may be of a later one. */
  keyForgotten: boolean;
  /** The response has the form of "an earlier request with this key has not finished". */
  busy: boolean;
  /** It is `busy`, and there may well be such a request. */
  running: boolean;
  /** The write got a 303, so this response is the 303 itself or comes from its target. */
  seeOther: boolean;
  /** The runtime followed a redirect, so the response is to a later request. */
  redirected: boolean;
  /** A 2xx proves nothing here: it may be a captive portal, a login page, or a rejection that could not be read. */
  unproven: boolean;
  /** The runtime may have sent the request twice, unseen. The response is then to the copy. */
  maybeCopy: boolean;
}

/**
 * What one attempt tells us about the write:
 * - `'none'`: this attempt did nothing, which says nothing of earlier ones.
 * - `'ruled-out'`: no attempt did anything. The server has rejected this key permanently, or a check found nothing.
 * - `'copy-rejected'`: it counts as `'none'`, but what was rejected may have been a hidden copy.
 * - `'copy-unauthorized'`: it is doubt, until renewed credentials get a response of their own.
 */
export type Effect = 'none' | 'doubt' | 'applied' | 'ruled-out' | 'copy-rejected' | 'copy-unauthorized';

export function effectOf(evidence: Evidence): Effect {
  const { status, rejected, replayed, running, seeOther, redirected, unproven, maybeCopy } = evidence;
  if (redirected) return 'doubt';
  if (status >= 200 && status < 300 && !rejected) return unproven ? 'doubt' : 'applied';
  // A 303 may also lead to a login page, so only its target's success proves the write.
  if (!rejected || running || seeOther) return 'doubt';
  if (replayed) return evidence.keyForgotten ? 'none' : 'ruled-out';
  return maybeCopy ? effectOfCopy(evidence) : 'none';
}

function effectOfCopy({ method, keyed, status, unauthorized, temporary, busy }: Evidence): Effect {
  if (!keyed) {
    // These are what a copy gets because the first request was applied.
    const collided = status === 409 || status === 412 || (method === 'DELETE' && isGone(status));
    return collided ? 'doubt' : 'none';
  }
  // The server would have replayed, but a rate limiter and a session check respond before it can.
  if (busy || status === 429 || temporary) return 'doubt';
  return unauthorized ? 'copy-unauthorized' : 'copy-rejected';
}

export function isGone(status: number): boolean {
  return status === 404 || status === 410;
}

/** Doubt is sticky: only a success, a replayed rejection or a trusted check ends it. Nothing undoes a success. */
export function foldOutcome(before: Outcome, effect: Effect): Outcome {
  if (before === 'applied' || effect === 'applied') return 'applied';
  if (effect === 'doubt') return 'unknown';
  return effect === 'ruled-out' ? 'not-applied' : before;
}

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
