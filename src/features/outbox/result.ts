import { RequestError } from '../../base/errors.js';
import type { Call } from '../../core/call.js';
import { errorOf, type Report } from '../../core/report.js';
import type { Context } from './context.js';
import { problemOf } from './credentials.js';
import type { Lease } from './lease.js';
import type { EntryRecord, StoredRequest } from './record.js';
import { type Disposition, dispositionOf } from './rules.js';

/** A claimed entry as it now stands, less the attempt and the doubt that the claim recorded in advance. */
export interface Progress extends StoredRequest {
  readonly attempts: number;
  /** When its key may first have reached the server, on the store's clock. */
  readonly doubtAt: number | null;
}

/** What became of a claim. */
export interface Result extends Pick<Progress, 'attempts' | 'doubtAt'> {
  readonly disposition: Disposition;
  /** `undefined` if it could not be read. */
  readonly record: EntryRecord | undefined;
  /** Absent if it was not handed to the core. */
  readonly report?: Report | undefined;
  readonly error?: RequestError | undefined;
  /** It was held back before any attempt, through no fault of its own. */
  readonly isHeld?: boolean | undefined;
  /** The user's code that kept it from being sent or handed over. */
  readonly failedIn?: 'auth' | 'resolve' | 'onDelivered' | 'the client' | undefined;
}

interface Sent {
  readonly call: Call;
  readonly report: Report;
  /** When the key's age counts from, on the store's clock. */
  readonly firstUsedAt: number;
}

/** What the core's report means for the entry. */
export function resultOfSend(context: Context, lease: Lease, progress: Progress, sent: Sent): Result {
  const { record, doubtAt } = progress;
  const { call, report, firstUsedAt } = sent;
  const { verdict, failure, outcome } = report;
  // Only `auth` and plugins can fail a call between its attempts with an error of their own.
  const threw = failure !== verdict?.failure && failure?.type === RequestError && 'cause' in failure.members;
  if (threw) context.report(failure.members.cause);
  if (report.attempts === 0 && (report.held || lease.isHalted))
    return { ...progress, disposition: 'pending', report, isHeld: true };

  const shown = verdict?.failure ?? failure;
  const wasSent = report.attempts > 0;
  const disposition = dispositionOf(report);
  const learnt = wasSent && {
    applied: record.applied || outcome === 'applied',
    refusedAt: report.keepsKey ? firstUsedAt : undefined,
    problem: (verdict && problemOf(verdict, context.settings)) ?? record.problem,
  };
  // A refusal that may have answered a hidden copy passes for "not applied" only if somebody is told of it.
  const isClear =
    outcome === 'not-applied' &&
    !record.applied &&
    !(wasSent && report.keepsKey && disposition === 'pending');
  return {
    disposition,
    // Not a spread: V8 is slow to add members to the result of one.
    record: Object.assign({}, record, learnt),
    attempts: progress.attempts + report.attempts,
    // The claim recorded doubt in case this process died. It stands unless this send disproved it.
    doubtAt: isClear ? null : (doubtAt ?? (wasSent ? firstUsedAt : null)),
    report,
    error: shown && errorOf(call, report, shown),
    failedIn: threw && !report.answer ? 'auth' : undefined,
  };
}
