import { DecodeError, ProblemError } from '../../base/errors.js';
import type { Report, Verdict } from '../../core/outcome/report.js';
import { isStoredFailure } from '../../policy/classify.js';
import type { SendResult } from '../../policy/next-step.js';

/** Reads the report of a send, for `nextStep`. */
export function sendResultOf(report: Report): SendResult {
  const { outcome, success, verdict, key, deadEnd } = report;
  if (deadEnd) return deadEnd === 'rejected' ? 'rejected' : 'vanished';
  // A 303 that was not followed does not prove the write.
  if (success) return outcome === 'applied' ? 'success' : 'blocked';
  if (report.held === 'expired') return 'transient';
  if (!verdict) return 'blocked';

  const { failure, head, evidence, diagnosis } = verdict;
  if (report.needsNewKey && report.failure === failure) return 'superseded';
  if (key && head && !evidence.seeOther && isStoredFailure(evidence.status, head.header))
    return 'stored-failure';
  // Sending it again would not make an unreadable response readable.
  if (outcome === 'applied' && head) return failure.type === DecodeError ? 'success' : 'truncated';
  if (isApiRejection(verdict)) {
    const wantsReplay = (outcome === 'unknown' && !evidence.replayed) || isTruncatedRejection(verdict);
    return key && evidence.rejected && wantsReplay ? 'replayable' : 'rejected';
  }
  if (diagnosis === 'running') return 'busy';
  return diagnosis === 'permanent' ? 'blocked' : 'transient';
}

function isApiRejection(verdict: Verdict): boolean {
  const { status, seeOther, replayed, unauthorized } = verdict.evidence;
  const isRedirect = seeOther || (status >= 300 && status < 400 && status !== 304);
  if (isRedirect || verdict.failure.type !== ProblemError) return false;
  if (replayed || isTruncatedRejection(verdict)) return true;
  // A 511 is from a captive portal, and a 52x from a CDN that cannot reach the API.
  return verdict.diagnosis === 'permanent' && !unauthorized && !/^(511|52\d)$/.test(`${status}`);
}

/** The client would retry this rejection only to get the rest of its body. */
function isTruncatedRejection({ failure, diagnosis, evidence }: Verdict): boolean {
  const { rejected, temporary, unauthorized } = evidence;
  return !!failure.truncated && diagnosis === 'transient' && rejected && !temporary && !unauthorized;
}
