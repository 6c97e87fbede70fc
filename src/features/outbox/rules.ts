import { DecodeError, type Outcome, ProblemError, type RequestError } from '../../base/errors.js';
import type { RetrySettings } from '../../core/settings.js';
import { backoffMs, type Diagnosis } from '../../policy/decide.js';
import type { ParkReason } from './types.js';

/** How a send ended, as the client's policy saw it. */
export interface FailedSend {
  error: RequestError;
  diagnosis: Diagnosis | undefined;
  /** A 303 answered the write, and the error is from fetching its result. */
  seeOther: boolean;
}

export type Fate = 'delivered' | 'pending' | ParkReason;

/** Stale credentials, a captive portal, and a CDN that cannot reach the API. */
const PASSING = /^(401|511|52\d)$/;

/**
 * Only the API's own refusal parks an entry. A portal's page, redirect or certificate, and a failing
 * `auth`, all pass with time.
 */
export function fateOf({ error, diagnosis, seeOther }: FailedSend): Fate {
  // It was applied, and sending it again would not make the answer any more readable.
  if (error.outcome === 'applied' && (seeOther || error instanceof DecodeError)) return 'delivered';
  if (seeOther || !(error instanceof ProblemError) || error.status < 400) return 'pending';
  if (error.replayed) return 'rejected';
  return diagnosis === 'permanent' && !PASSING.test(`${error.status}`) ? 'rejected' : 'pending';
}

/** Further off than any entry will be kept, and near enough for a store's integers. */
const LONGEST_DELAY_MS = 1e13;

/** At least 1 ms, so that the flush that sent the entry does not find it due again. */
export function delayMsOf(
  attempts: number,
  error: RequestError | undefined,
  retry: RetrySettings,
  random: number,
): number {
  const askedMs = error instanceof ProblemError ? (error.retryAfter ?? 0) : 0;
  return Math.min(Math.max(1, askedMs, backoffMs(attempts, retry, random)), LONGEST_DELAY_MS);
}

export interface Revival {
  outcome: Outcome;
  keyed: boolean;
  keyExpired: boolean;
  newBody: boolean;
  force: boolean;
}

/** How a parked entry may go out again, or `undefined` if that could apply it twice. */
export function planRevival({
  outcome,
  keyed,
  keyExpired,
  newBody,
  force,
}: Revival): 'same-key' | 'new-key' | undefined {
  if (outcome === 'not-applied' || force) return 'new-key';
  return outcome === 'unknown' && !newBody && !(keyed && keyExpired) ? 'same-key' : undefined;
}
