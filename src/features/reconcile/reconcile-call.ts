import { AbortError } from '../../base/errors.js';
import type { Failure } from '../../base/failure.js';
import { sleep } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { type Call, eventOf } from '../../core/call/call.js';
import { errorOf, type Report } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import { backoffMs, pollDelayMs } from '../../policy/decide.js';
import { checkDelayMs } from '../../policy/reconcile.js';
import {
  type CheckReport,
  cannotReplay,
  checkWrite,
  hasStoredFailure,
  isMadeByCheck,
  needsCheck,
} from './reconcile.js';

// A call waits in memory for its write to be found or missed. The outbox schedules its checks in the store.

/**
 * Whether a check could do what a replay cannot: end the doubt, or give the data of a write that was applied
 * and whose answer is lost.
 */
export function isWorthChecking(call: Call, report: Report): boolean {
  if (!call.settings.reconcile || isMadeByCheck(call)) return false;
  const lacksData = report.outcome === 'applied' && mayPass(report);
  return lacksData ? cannotReplay(call, report) : needsCheck(call, report);
}

/**
 * Checks until the write is found, is believed to be missing, or the call's time is up. `sinceDoubtMs` is for a
 * doubt that did not end just now, and is negative if an attempt may still be under way.
 */
export async function reconcile(call: Call, report: Report, sinceDoubtMs = 0): Promise<Report> {
  const { limits, settings } = call;
  const withinMs = settings.reconcile?.within;
  // The wall clock may jump, and this one does not.
  const startedAt = performance.now();
  const elapsedMs = (): number => performance.now() - startedAt;
  let last: CheckReport | undefined;
  try {
    for (let checks = 1; performance.now() < limits.endsAt; checks++) {
      const askedAfterMs = elapsedMs();
      const check = await checkWrite(call, report, sinceDoubtMs + askedAfterMs);
      if (check.said === 'applied') return { ...check, attempts: report.attempts };
      if (check.failure?.type === AbortError) throw check.failure;
      // A check that the deadline cut short says less than the one before it.
      if (!last || performance.now() < limits.endsAt) last = check;
      // The data of an applied write is looked for only until it should have shown up.
      if (check.ruledOut || (check.outcome === 'applied' && askedAfterMs >= (withinMs ?? 0))) break;

      const timeLeftMs = limits.endsAt - performance.now();
      const ownMs = pollDelayMs(backoffMs(checks, settings.retry, Math.random()), undefined, timeLeftMs);
      const evidence = { said: check.said, sinceDoubtMs: sinceDoubtMs + elapsedMs(), withinMs };
      const delayMs = checkDelayMs(evidence, check.outcome, ownMs);
      if (delayMs >= timeLeftMs) break;
      await sleep({ ...limits, endsAt: Infinity }, delayMs);
    }
  } catch (aborted) {
    return { ...report, failure: aborted as Failure };
  }
  if (!last) return report;

  // The write's own failure stays the news, and tells what the checks came to.
  (report.failure as Failure).message += `. It ${last.failure?.message}`;
  const { outcome, lost, keepsKey, ruledOut } = last;
  const askedMs = Math.max(0, (report.verdict?.askedMs ?? 0) - elapsedMs());
  const resendInMs =
    ruledOut && mayPass(report) && !isStream(call.request.body.payload) ? askedMs : undefined;
  return { ...report, outcome, lost, keepsKey, ruledOut, resendInMs };
}

/** Whether the same request could fare better. An expired key or a stored 5xx does not recur under a new key. */
function mayPass(report: Report): boolean {
  const { held, failure, verdict } = report;
  if (held === 'expired') return true;
  return (
    !!verdict &&
    failure === verdict.failure &&
    (verdict.diagnosis !== 'permanent' || hasStoredFailure(report))
  );
}

/**
 * Makes a write, and makes it again each time that `reconcile` has shown it to be missing, up to `retry.limit`
 * times. `write` is told how many attempts there have been, and must not use a key twice.
 */
export async function resendWhileMissing(
  call: Call,
  write: (attempts: number) => Promise<Report>,
): Promise<Report> {
  const { limits, settings } = call;
  let report = await write(0);
  for (let resends = 1; report.resendInMs !== undefined && resends <= settings.retry.limit; resends++) {
    const delay = Math.max(report.resendInMs, backoffMs(resends, settings.retry, Math.random()));
    if (performance.now() + delay >= limits.endsAt) break;
    const error = errorOf(call, report, report.failure as Failure);
    quietly(() => settings.onRetry?.({ ...eventOf(call, error.attempts), delay, error }));
    try {
      await sleep(limits, delay);
    } catch (failure) {
      return { ...report, failure: failure as Failure };
    }
    report = await write(report.attempts);
  }
  return report;
}
