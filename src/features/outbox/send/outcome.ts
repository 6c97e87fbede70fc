import { DecodeError, ProblemError } from '../../../base/errors.js';
import type { Report, Verdict } from '../../../core/outcome/report.js';
import { type Backoff, backoffMs } from '../../../policy/decide.js';
import type { Entry } from '../entry/record.js';
import type { Setup } from '../setup.js';
import type { Health } from './delivery.js';

// What the report of a send means for its entry and its scope.

/** A captive portal, and a CDN that cannot reach the API. */
export const isFromGateway = (status: number): boolean => /^(511|52\d)$/.test(`${status}`);

/**
 * Only the API's own refusal rejects an entry. A portal's page, redirect or certificate, and a failing `auth`,
 * all pass with time.
 */
export function fateOf({ success, outcome, verdict }: Report): 'delivered' | 'rejected' | 'failed' {
  if (success) return outcome === 'applied' ? 'delivered' : 'failed';
  if (!verdict) return 'failed';
  const { failure, diagnosis, evidence } = verdict;
  const { status, seeOther } = evidence;
  // It was applied, and sending it again would not make the answer any more readable.
  if (outcome === 'applied' && (seeOther || failure.type === DecodeError)) return 'delivered';
  const isRedirected = seeOther || (status >= 300 && status < 400 && status !== 304);
  if (isRedirected || failure.type !== ProblemError) return 'failed';
  if (evidence.replayed || isCutRefusal(verdict)) return 'rejected';
  return diagnosis === 'permanent' && !evidence.unauthorized && !isFromGateway(status)
    ? 'rejected'
    : 'failed';
}

/** The entry with what a send has shown. Both times are when the send began, unless its key had been used before. */
export function afterSend(
  entry: Entry,
  report: Report,
  at: { firstUsedAt: number; startedAt: number },
): Entry {
  const { record, doubtAt } = entry;
  const { outcome, keepsKey, verdict } = report;
  // A send that failed in `auth` counts as well, so that its backoff grows.
  if (report.attempts === 0) return { ...entry, attempts: entry.attempts + 1 };

  // A browser may have resent the request unseen, so its refusal ends the doubt only if it parks the entry.
  const isClear = outcome === 'not-applied' && !record.applied && !(keepsKey && fateOf(report) === 'failed');
  const learnt = {
    applied: record.applied || outcome === 'applied' || undefined,
    refusedAt: keepsKey ? at.firstUsedAt : undefined,
    busySince: verdict?.diagnosis === 'running' ? (record.busySince ?? at.startedAt) : undefined,
  };
  return {
    ...entry,
    record: { ...record, ...learnt },
    attempts: entry.attempts + report.attempts,
    // The claim recorded doubt in case this process died. It stands unless this send disproved it.
    doubtAt: isClear ? null : (doubtAt ?? at.firstUsedAt),
  };
}

/** Whether the server has refused the key, and its replay would settle an earlier attempt or give the whole refusal. */
export function mayGetReplay({ outcome, key, verdict }: Report): boolean {
  if (!key || !verdict?.evidence.refused) return false;
  return (outcome === 'unknown' && !verdict.evidence.replayed) || isCutRefusal(verdict);
}

/** The client would have asked again only because the body of a refusal was cut short. */
function isCutRefusal({ failure, diagnosis, evidence }: Verdict): boolean {
  const { refused, temporary, unauthorized } = evidence;
  return !!failure.cutShort && diagnosis === 'transient' && refused && !temporary && !unauthorized;
}

/** A rate limit or a wait that the server asks for is about more than one entry, unless it is about its key. */
export function pausesScope({ diagnosis, askedMs }: Pick<Verdict, 'diagnosis' | 'askedMs'>): boolean {
  return diagnosis === 'limited' || (diagnosis === 'transient' && !!askedMs);
}

export function healthOf(report: Report): Health | undefined {
  const { verdict } = report;
  if (fateOf(report) === 'delivered') return 'answered';
  if (verdict?.diagnosis === 'limited') return undefined;
  const isOwnRefusal =
    verdict?.evidence.refused && !verdict.evidence.unauthorized && !verdict.evidence.temporary;
  return isOwnRefusal ? 'answered' : 'failed';
}

export function attemptsLeft(
  { maxAttempts }: Pick<Setup, 'maxAttempts'>,
  { record, attempts }: Entry,
): number {
  return maxAttempts + (record.attemptsBefore ?? 0) - attempts;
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
