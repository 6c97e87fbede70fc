import { AbortError } from '../../base/errors.js';
import type { Failure } from '../../base/failure.js';
import { sleep } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { type Call, eventOf } from '../../core/call/call.js';
import { errorOf, type Report } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import { keyTimeLeftMs } from '../../policy/key-age.js';
import { nextStep, type Write, type WriteStep } from '../../policy/next-step.js';
import { type CheckReport, reconcilerOf, type SendOnce, type Sent } from './reconciler.js';
import { sendResultOf } from './send-result.js';

/** Follows `nextStep` for a call, in memory. The outbox follows it with its store. */
export async function runSteps(sendOnce: SendOnce): Promise<Report> {
  for (let sends = 1, attempts = 0; ; sends++) {
    const sent = await sendOnce(attempts);
    const { report: checked, step } = await stepsUnderKey(sent, sends);
    const report = (await sent.end?.(checked)) ?? checked;
    if (step?.action !== 'send-under-new-key') return report;
    attempts = report.attempts;
    // That rejection belongs to an earlier call, so this is no retry.
    if (report.needsNewKey) continue;

    const failure = report.failure as Failure;
    if (sent.isOwnKey) {
      failure.message += '. Send it under a new key';
      return report;
    }
    const { call } = sent;
    const error = errorOf(call, report, failure);
    quietly(() => call.settings.onRetry?.({ ...eventOf(call, attempts), delay: step.delayMs, error }));
    const aborted = await pause(call, step.delayMs);
    if (aborted) return { ...report, failure: aborted };
  }
}

/** Checks and waits until the call ends, or is to be sent under a new key. */
async function stepsUnderKey(sent: Sent, sends: number): Promise<{ report: Report; step?: WriteStep }> {
  const { call, report, sinceDoubtMs = 0 } = sent;
  if (!report.failure) return { report };
  const { limits } = call;
  const reconciler = reconcilerOf(call);
  // The wall clock may jump, and this one does not.
  const sentAt = performance.now();
  let write = writeOf(sent, sends);
  let lastCheck: CheckReport | undefined;
  for (;;) {
    const elapsedMs = performance.now() - sentAt;
    const times = {
      sinceDoubtMs: sinceDoubtMs + elapsedMs,
      askedMs: (report.verdict?.askedMs ?? 0) - elapsedMs,
      timeLeftMs: limits.endsAt - performance.now(),
    };
    const step = nextStep({ ...write, ...times }, Math.random());
    if (step.action === 'check' && reconciler) {
      const check = await reconciler.check(call, report, times.sinceDoubtMs);
      if (check.failure?.type === AbortError) return { report: { ...report, failure: check.failure } };
      // A check that the deadline interrupted says less than the one before it.
      if (!lastCheck || check.success || performance.now() < limits.endsAt) lastCheck = check;
      const checks = check.ruledOut ? undefined : (write.checks ?? 0) + 1;
      write = { ...write, outcome: check.outcome, lastCheck: check.result, checks };
    } else if (step.action === 'wait') {
      const aborted = await pause(call, step.delayMs);
      if (aborted) return { report: { ...report, failure: aborted } };
      write = { ...write, lastCheck: undefined };
    } else {
      return { report: lastCheck ? withCheck(report, lastCheck) : report, step };
    }
  }
}

/** Resolves to a failure if the call is aborted. `nextStep` has already allowed for the deadline. */
function pause({ limits }: Call, delayMs: number): Promise<Failure | undefined> {
  return sleep({ ...limits, endsAt: Infinity }, delayMs).then(
    () => undefined,
    (aborted) => aborted,
  );
}

function writeOf({ call, report }: Sent, sends: number): Omit<Write, 'timeLeftMs'> {
  const { key, idempotent, settings } = call;
  const { held, failure, verdict, keyFirstUsedAt: firstUsedAt = Date.now() } = report;
  const reconciler = reconcilerOf(call);
  // A failure outside the request, as in a plugin, is never retried. Neither is a stream.
  const mayResend =
    (held === 'expired' || failure === verdict?.failure) && !isStream(call.request.body.payload);
  const age = key && { idempotent, firstUsedAt, retentionMs: key.retentionMs };
  return {
    outcome: report.outcome,
    idempotent,
    keyTimeLeftMs: age && (held === 'expired' ? 0 : keyTimeLeftMs(age, Date.now())),
    isStored: false,
    canCheck: !!reconciler,
    withinMs: reconciler?.withinMs,
    lastSend: sendResultOf(report),
    backoff: settings.retry,
    attempts: report.attempts,
    attemptsLeft: mayResend ? settings.retry.limit + 1 - sends : 0,
  };
}

/** Keeps the original error, and appends the check's result. */
function withCheck(report: Report, check: CheckReport): Report {
  if (check.success) return { ...check, attempts: report.attempts };
  (report.failure as Failure).message += `. It ${check.failure?.message}`;
  const { outcome, lost, keepsKey, ruledOut } = check;
  return { ...report, outcome, lost, keepsKey, ruledOut };
}
