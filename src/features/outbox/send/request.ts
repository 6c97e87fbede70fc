import { ProblemError, RequestError } from '../../../base/errors.js';
import { Failure } from '../../../base/failure.js';
import { membersOf } from '../../../base/json.js';
import { quietly } from '../../../base/quietly.js';
import type { Call, Work } from '../../../core/call/call.js';
import { isWatched, runCall } from '../../../core/call/run.js';
import { send } from '../../../core/call/send.js';
import { errorOf, type Report } from '../../../core/outcome/report.js';
import { isRejection, mayLandLate } from '../../../policy/next-step.js';
import { withKey } from '../../keys/attach.js';
import { planKey } from '../../keys/plan.js';
import { sendResultOf } from '../../writes/send-result.js';
import { callOf } from '../entry/call.js';
import { firstUseOfKey, historyOf } from '../entry/doubt.js';
import { isSuperseded, leaveIntent } from '../entry/intent.js';
import { problemOf, secretsOf } from '../entry/redact.js';
import type { Action, Delivery, Health } from './delivery.js';
import { guardOf, pausesScope } from './hold.js';
import { giveUp, hold } from './settle.js';
import { sendUpload } from './upload.js';

/** Sends the entry as an ordinary call or upload, with the client's retries, and learns from the report. */
export const sendEntry: Action = async (delivery) => {
  const { setup, lease, host } = delivery;
  const { record } = delivery.entry;
  if (lease.isHalted) return hold(delivery);
  // The attempt that follows outdates this time. If the worker dies, the next one must not rely on it.
  if (record.doubtEndedAt !== undefined)
    await delivery.save({ record: { ...record, doubtEndedAt: undefined } });
  const startedAt = lease.now();
  const firstUsedAt = firstUseOfKey(setup, delivery.entry, startedAt);
  // A request that was fit to add fails to build if it has been damaged since, or has no room for its key.
  const call = quietly(() => keyedCall(delivery, firstUsedAt));
  if (!call) return giveUp(delivery, 'unreadable');
  if (record.keyless || setup.settings.reconcile) lease.abortOnExpiry();
  delivery.hasAskedForReplay ||= delivery.last.lastSend === 'replayable';

  let report: Report;
  try {
    report = await (record.resumable ? sendUpload(delivery) : sendCall(delivery, call));
  } catch (mistake) {
    delivery.countAttempts(1);
    return delivery.failIn('the client', mistake);
  } finally {
    lease.isOnWire = false;
  }
  const { success, verdict, failure, attempts } = report;
  // Only `auth` and plugins can fail a call between its attempts with an error of their own.
  const threw = failure !== verdict?.failure && failure?.type === RequestError && 'cause' in failure.members;
  if (threw) setup.report(failure.members.cause);
  const result = sendResultOf(report);
  // The outcome of an upload covers earlier claims, so it counts even if nothing was sent.
  if (attempts > 0 || record.resumable)
    delivery.learn({
      type: 'sent',
      report,
      firstUsedAt: firstUsedAt ?? startedAt,
      isRejected: isRejection(result),
    });
  if (attempts === 0 && !success && (report.held || lease.isHalted)) return hold(delivery);

  delivery.countAttempts(Math.max(1, attempts));
  if (result === 'busy') delivery.learn({ type: 'busy' });
  delivery.health = healthOf(report);
  noteFailure(delivery, call, report);
  if (verdict && pausesScope(verdict)) await host.pause(verdict.askedMs);
  const lastSend = report.ruledOut && (await endUseOfKey(delivery, report)) ? 'superseded' : result;
  const response = success ?? (verdict?.head && { data: undefined, head: verdict.head });
  delivery.last = { lastSend, askedMs: verdict?.askedMs, response };
  return undefined;
};

function keyedCall(delivery: Delivery, firstUsedAt: number | undefined): Call | undefined {
  const { setup, lease, entry } = delivery;
  const { key, keyPlace = setup.keyPlace } = entry.record;
  const call = callOf(setup, lease.unclaimed, entry, lease.signal);
  // The client must not retry such a write while it is in doubt, since `nextStep` makes it wait first.
  if (!key) return call.idempotent && mayLandLate(delivery.write) ? { ...call, idempotent: false } : call;
  const hasRoom = /^(client|intent)$/.test(planKey(call).source);
  if (hasRoom && (call.idempotent || keyPlace === setup.keyPlace))
    return withKey(call, key, firstUsedAt && firstUsedAt - lease.clockOffset);
  return call.idempotent ? call : undefined;
}

/** Reports what the server did, whatever a plugin made of it. It throws if the client is set up wrongly. */
async function sendCall(delivery: Delivery, call: Call): Promise<Report> {
  const work: Work = (changed) =>
    send(changed, { history: historyOf(delivery.entry), guard: guardOf(delivery) });
  if (!isWatched(call)) return work(call);

  let sending: Promise<Report> | undefined;
  let thrown: unknown;
  await runCall(call, (changed) => (sending = work(changed))).catch((error) => {
    thrown = error instanceof RequestError ? (membersOf(error).cause ?? error) : error;
  });
  if (!sending)
    throw thrown ?? new TypeError('A plugin returned a result for an outbox entry without sending it.');
  const report = await sending;
  // A `call` plugin that fails after the send has succeeded is in no report.
  if (thrown && !report.failure) delivery.setup.report(thrown);
  return report;
}

/** After a replayed rejection, frees the intent. Resolves to `true` if another write has been sent under it since. */
async function endUseOfKey(delivery: Delivery, report: Report): Promise<boolean> {
  const { setup, lease, entry } = delivery;
  const { owner } = lease.unclaimed;
  const hasSuccessor = await isSuperseded(setup, owner, entry.record);
  delivery.learn({ type: 'intent', record: await leaveIntent(setup, owner, entry.record, report) });
  return hasSuccessor;
}

function healthOf({ verdict }: Report): Health | undefined {
  if (verdict?.diagnosis === 'limited') return undefined;
  const { rejected, unauthorized, temporary } = verdict?.evidence ?? {};
  return rejected && !unauthorized && !temporary ? 'responded' : 'failed';
}

function noteFailure(delivery: Delivery, call: Call, report: Report): void {
  const { success, verdict } = report;
  // With `redirect: 'manual'`, a call resolves to a 303. For an entry, nobody is there to follow it.
  const unproven =
    success?.head.status === 303 && new Failure(RequestError, 'got a 303 that was not followed');
  const failure = (!report.deadEnd && verdict?.failure) || report.failure || unproven;
  if (!failure) return;
  const error = errorOf(call, report, failure);
  const status = verdict?.evidence.status ?? (error instanceof ProblemError ? error : success?.head)?.status;
  const secrets = verdict && secretsOf(call.settings, verdict.request.headers, verdict.credentials);
  delivery.noteError(error, status, secrets && problemOf(error, secrets, verdict.evidence.unauthorized));
  delivery.error = error;
}
