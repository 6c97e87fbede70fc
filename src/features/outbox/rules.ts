import { DecodeError, type Outcome, ProblemError } from '../../base/errors.js';
import type { Report, Verdict } from '../../core/report.js';
import { type Backoff, backoffMs } from '../../policy/decide.js';
import type { ParkReason } from './types.js';

export type Disposition = 'delivered' | 'pending' | ParkReason;

/** A captive portal, and a CDN that cannot reach the API. */
const PASSING = /^(511|52\d)$/;

/**
 * Only the API's own refusal parks an entry. A portal's page, redirect or certificate, and a failing
 * `auth`, all pass with time.
 */
export function dispositionOf({ answer, outcome, verdict }: Report): Disposition {
  if (answer) return outcome === 'applied' ? 'delivered' : 'pending';
  if (!verdict) return 'pending';
  const { failure, diagnosis, evidence } = verdict;
  const { status, seeOther } = evidence;
  // It was applied, and sending it again would not make the answer any more readable.
  if (outcome === 'applied' && (seeOther || failure.type === DecodeError)) return 'delivered';
  const isRedirected = seeOther || (status >= 300 && status < 400 && status !== 304);
  if (isRedirected || failure.type !== ProblemError) return 'pending';
  if (evidence.replayed) return 'rejected';
  return diagnosis === 'permanent' && !evidence.unauthorized && !PASSING.test(`${status}`)
    ? 'rejected'
    : 'pending';
}

/** A rate limit or a wait that the server asks for is about more than one entry, unless it is about its key. */
export function pausesScope({ diagnosis, askedMs }: Verdict): boolean {
  return diagnosis === 'limited' || (diagnosis === 'transient' && !!askedMs);
}

/** What one entry's turn says of the chances of the next. Neither `'limited'` nor `'unsent'` says anything. */
export type Health = 'answered' | 'failed' | 'unauthorized' | 'limited' | 'unsent';

interface Turn {
  readonly disposition: Disposition;
  readonly report?: Report | undefined;
  readonly isHeld?: boolean | undefined;
  readonly failedIn?: string | undefined;
}

export function healthOf({ disposition, report, isHeld, failedIn }: Turn): Health {
  const verdict = report?.verdict;
  if (failedIn === 'auth' || verdict?.evidence.unauthorized) return 'unauthorized';
  if (verdict?.diagnosis === 'limited') return 'limited';
  if (disposition === 'pending') return isHeld ? 'unsent' : 'failed';
  if (!verdict) return 'unsent';
  return verdict.evidence.refused ? 'answered' : 'failed';
}

/** Further off than any entry will be kept, and near enough for a store's integers. */
const LONGEST_DELAY_MS = 1e13;

/** At least 1 ms, so that the flush that sent the entry does not find it due again. */
export function delayMsOf(
  attempts: number,
  askedMs: number | undefined,
  retry: Backoff,
  random: number,
): number {
  return Math.ceil(Math.min(Math.max(1, askedMs ?? 0, backoffMs(attempts, retry, random)), LONGEST_DELAY_MS));
}

export interface Revival {
  outcome: Outcome;
  keyed: boolean;
  keyExpired: boolean;
  /** Its refusal may have answered only a browser's hidden copy. */
  keepsKey: boolean;
  newBody: boolean;
  force: boolean;
}

/** How a parked entry may go out again, or `undefined` if that could apply it twice. */
export function planRevival({
  outcome,
  keyed,
  keyExpired,
  keepsKey,
  newBody,
  force,
}: Revival): 'same-key' | 'new-key' | undefined {
  if (force) return 'new-key';
  if (outcome === 'not-applied') return keepsKey && !newBody ? 'same-key' : 'new-key';
  return outcome === 'unknown' && !newBody && !(keyed && keyExpired) ? 'same-key' : undefined;
}
