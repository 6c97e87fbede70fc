import { RequestError } from '../../../base/errors.js';
import { membersOf } from '../../../base/json.js';
import { quietly } from '../../../base/quietly.js';
import type { Call, Work } from '../../../core/call/call.js';
import { isWatched, runCall } from '../../../core/call/run.js';
import { send } from '../../../core/call/send.js';
import { storedHistory } from '../../../core/outcome/ledger.js';
import { errorOf, type Report } from '../../../core/outcome/report.js';
import { keyTimeLeftMs } from '../../../policy/key-age.js';
import { goesOnUnderNewKey } from '../../intents/rules.js';
import { withKey } from '../../keys/attach.js';
import { planKey } from '../../keys/plan.js';
import { needsCheck } from '../../reconcile/reconcile.js';
import { callOf, keyRetentionOf } from '../entry/call.js';
import { isSuperseded, leaveIntent } from '../entry/intent.js';
import { asNewWrite, needsKey } from '../entry/record.js';
import { problemOf, secretsOf } from '../entry/redact.js';
import { type Delivery, type Ending, HELD, rewrite, type Step } from './delivery.js';
import { countAttempt, failIn, noteError, updateRecord } from './failure.js';
import { guardOf } from './hold.js';
import { afterSend, attemptsLeft, fateOf, healthOf, mayGetReplay, pausesScope } from './outcome.js';
import { sendUpload } from './upload.js';

/** Sends the entry as an ordinary call, with the client's retries, and learns from its report. */
export const sendRequest: Step = async (delivery) => {
  const { setup, lease, host } = delivery;
  const { keyless, resumable } = delivery.entry.record;
  const startedAt = lease.now();
  const firstUsedAt = firstUseOfKey(delivery);
  // A request that was fit to add fails to build if it has been damaged since, or has no room for its key.
  const call = quietly(() => keyedCall(delivery, firstUsedAt));
  if (!call) return { type: 'parked', reason: 'unreadable' };
  if (keyless || setup.settings.reconcile) lease.abortOnExpiry();

  const report = await (resumable
    ? sendUpload(delivery).catch((mistake) => ({ mistake }))
    : run(delivery, call));
  lease.isOnWire = false;
  if ('mistake' in report) {
    countAttempt(delivery);
    return failIn(delivery, 'the client', report.mistake);
  }
  const { verdict, failure, attempts, held } = report;
  // Only `auth` and plugins can fail a call between its attempts with an error of their own.
  const threw = failure !== verdict?.failure && failure?.type === RequestError && 'cause' in failure.members;
  if (threw) setup.report(failure.members.cause);
  // An upload's outcome covers its earlier claims too.
  const doubtAt = report.outcome === 'not-applied' ? null : (delivery.entry.doubtAt ?? startedAt);
  if (resumable) delivery.entry = { ...delivery.entry, doubtAt };
  // A key that has expired just now is for the next step to deal with.
  if (attempts === 0 && (held || lease.isHalted)) return HELD;

  delivery.entry = afterSend(delivery.entry, report, { firstUsedAt: firstUsedAt ?? startedAt, startedAt });
  delivery.health = healthOf(report);
  noteFailure(delivery, call, report);
  if (verdict && pausesScope(verdict)) await host.pause(verdict.askedMs);
  if (report.deadEnd) return { type: 'parked', reason: report.deadEnd };
  return endingOf(delivery, call, report);
};

async function endingOf(delivery: Delivery, call: Call, report: Report): Promise<Ending | undefined> {
  const { setup, lease, entry } = delivery;
  const { record } = entry;
  const { owner } = lease.unclaimed;
  const fate = fateOf(report);
  const head = report.success?.head ?? report.verdict?.head;
  // A success whose body was cut will do for a webhook, and for a write whose answer nothing could get again.
  const needsNoBody = record.as === 'text' || (record.keyless && !setup.settings.reconcile);
  if (head && (fate === 'delivered' || (report.outcome === 'applied' && needsNoBody)))
    return { type: 'delivered', answer: { data: report.success?.data, head } };

  if (report.ruledOut) {
    // After a replayed refusal, what counts is the write that somebody has since sent under the same intent.
    const goesOn = goesOnUnderNewKey(report) || (await isSuperseded(setup, owner, record));
    const left = await leaveIntent(setup, owner, record, report);
    updateRecord(delivery, left);
    if (goesOn) {
      delivery.hasJoinedIntent = false;
      return rewrite(delivery, { ...entry, record: asNewWrite(left), doubtAt: null });
    }
  }
  if (record.keyless ? entry.doubtAt !== null : setup.settings.reconcile && needsCheck(call, report)) {
    updateRecord(delivery, { checks: { doubtEndedAt: lease.now(), count: 0 } });
    return undefined;
  }
  if (
    fate === 'rejected' &&
    mayGetReplay(report) &&
    !delivery.hasAskedForReplay &&
    attemptsLeft(setup, entry) > 0
  ) {
    delivery.hasAskedForReplay = true;
    return undefined;
  }
  // No request runs for that long, so the 409 is an ordinary conflict.
  const isConflict = lease.now() - (record.busySince ?? Infinity) >= setup.settings.deadline;
  if (fate === 'rejected' || isConflict) return { type: 'parked', reason: 'rejected' };
  return { type: 'failed', askedMs: report.verdict?.askedMs };
}

/** On the store's clock. `undefined` if the key is unused, or its only use was a refusal that the server has forgotten. */
function firstUseOfKey({ setup, lease, entry }: Delivery): number | undefined {
  const { method, refusedAt } = entry.record;
  if (entry.doubtAt !== null || refusedAt === undefined) return entry.doubtAt ?? undefined;
  const age = { method, firstUsedAt: refusedAt, retentionMs: keyRetentionOf(setup) };
  return keyTimeLeftMs(age, lease.now()) > 0 ? refusedAt : undefined;
}

function keyedCall({ setup, lease, entry }: Delivery, firstUsedAt: number | undefined): Call | undefined {
  const { record } = entry;
  const call = callOf(setup, lease.unclaimed.owner, entry, lease.signal);
  if (!record.key) return call;
  const hasRoom = /^(client|intent)$/.test(planKey(call).source);
  const isInPlace = !needsKey(record) || (record.keyPlace ?? setup.keyPlace) === setup.keyPlace;
  if (hasRoom && isInPlace) return withKey(call, record.key, firstUsedAt && firstUsedAt - lease.clockOffset);
  return needsKey(record) ? undefined : call;
}

/** Gives what the wire showed, whatever a plugin made of it, or else what is wrong with the client's setup. */
async function run(delivery: Delivery, call: Call): Promise<Report | { mistake: unknown }> {
  const { record, doubtAt } = delivery.entry;
  // An earlier success counts as doubt here, so that the outcome tells what this send saw.
  const history = storedHistory(doubtAt === null ? 'not-applied' : 'unknown', record.refusedAt !== undefined);
  const work: Work = (changed) => send(changed, { history, guard: guardOf(delivery) });
  if (!isWatched(call)) return work(call).catch((mistake) => ({ mistake }));

  let sending: Promise<Report> | undefined;
  let mistake: unknown;
  await runCall(call, (changed) => (sending = work(changed))).catch((error) => (mistake = error));
  const report = await sending?.catch(() => undefined);
  if (!report)
    return {
      mistake: unwrap(mistake) ?? new TypeError('A plugin answered an outbox entry without sending it.'),
    };
  // A `call` plugin that fails once the send has succeeded is in no report.
  if (mistake && !report.failure) delivery.setup.report(unwrap(mistake));
  return report;
}

const unwrap = (error: unknown): unknown =>
  error instanceof RequestError ? (membersOf(error).cause ?? error) : error;

function noteFailure(delivery: Delivery, call: Call, report: Report): void {
  const { verdict } = report;
  const failure = verdict?.failure ?? report.failure;
  if (!failure) return;
  const error = errorOf(call, report, failure);
  const secrets = verdict && secretsOf(call.settings, verdict.request.headers, verdict.credentials);
  const problem = secrets && problemOf(error, secrets, verdict.evidence.unauthorized);
  noteError(delivery, error, { status: verdict?.evidence.status ?? Number(failure.members.status), problem });
}
