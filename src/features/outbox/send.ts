import { randomId } from '../../base/ids.js';
import { membersOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { Call } from '../../core/call.js';
import type { Guard } from '../../core/guard.js';
import { storedHistory } from '../../core/ledger.js';
import type { Work } from '../../core/plugins.js';
import type { Report } from '../../core/report.js';
import { isWatched, runCall } from '../../core/run.js';
import { send } from '../../core/send.js';
import { firstUseOfKeptKey, type KeyAge, keyTimeLeftMs } from '../../policy/key-age.js';
import { goesOnUnderNewKey } from '../intents/rules.js';
import { withKey } from '../keys/attach.js';
import { retentionOf } from '../keys/options.js';
import { planKey } from '../keys/plan.js';
import { callOf } from './call.js';
import type { Context } from './context.js';
import { guardOf, type Veto } from './guard.js';
import { isSuperseded, leaveIntent } from './intent.js';
import type { Lease } from './lease.js';
import { isReady, prepare } from './prepare.js';
import { hasWholeBody, isKeyMoved, needsKey, readRecord } from './record.js';
import { type Progress, type Result, resultOfSend } from './result.js';

/** Sends a claimed entry, unless it must not be sent. Rejects only if the store fails. */
export async function sendEntry(context: Context, lease: Lease, veto: Veto): Promise<Result> {
  const { entry } = lease.claimed;
  const { attempts, body } = entry;
  const record = readRecord(entry);
  if (!record || !hasWholeBody({ record, body }))
    return { disposition: 'unreadable', record, attempts, doubtAt: entry.doubtAt };

  let progress: Progress = { record, body, attempts, doubtAt: record.blanks ? null : entry.doubtAt };
  for (;;) {
    if (lease.isHalted) return { ...progress, disposition: 'pending', isHeld: true };
    if (attemptsLeft(context, progress) <= 0) return { ...progress, disposition: 'exhausted' };
    const prepared = isReady(context, progress) ? progress : await prepare(context, lease, progress);
    if ('disposition' in prepared) return prepared;
    const result = await sendPrepared(context, lease, prepared, veto);
    const { report } = result;
    const { owner } = lease.claimed;
    // After a replayed refusal, what counts is the write that somebody has since sent under the same intent.
    const goesOn =
      report &&
      (goesOnUnderNewKey(report) ||
        (report.settled && (await isSuperseded(context, owner, prepared.record))));
    if (!goesOn) return result;

    const left = await leaveIntent(context, owner, prepared.record, report);
    const rekeyed = { ...left, key: randomId(), refusedAt: undefined };
    await lease.rewrite({ record: rekeyed, body: null }, null);
    progress = { ...prepared, record: rekeyed, attempts: result.attempts, doubtAt: null };
  }
}

export function attemptsLeft(
  { maxAttempts }: Context,
  { record, attempts }: Pick<Result, 'record' | 'attempts'>,
): number {
  return maxAttempts + (record?.attemptsBefore ?? 0) - attempts;
}

async function sendPrepared(context: Context, lease: Lease, progress: Progress, veto: Veto): Promise<Result> {
  const { record, doubtAt } = progress;
  const { storeAt, askedAt } = lease.claimed;
  const retentionMs = retentionOf(context.settings);
  const ageFrom = (firstUsedAt: number): KeyAge => ({ method: record.method, retentionMs, firstUsedAt });
  const firstUsedAt = doubtAt ?? firstUseOfKeptKey(ageFrom(record.refusedAt ?? storeAt), storeAt);

  // A request that was fit to add fails to build if it has been damaged since, or has no room for its key.
  const call = quietly(() => keyedCall(context, lease, progress, firstUsedAt - storeAt + askedAt));
  if (!call) return { ...progress, disposition: 'unreadable' };
  const isTooOld =
    doubtAt !== null && keyTimeLeftMs(ageFrom(firstUsedAt), lease.toStoreTime(Date.now())) <= 0;
  if (isTooOld || isKeyMoved(doubtAt, record, context.keyPlace))
    return { ...progress, disposition: 'expired' };

  const report = await run(context, call, progress, guardOf(lease, attemptsLeft(context, progress), veto));
  if (!report) return { ...progress, disposition: 'pending', failedIn: 'the client' };

  return resultOfSend(context, lease, progress, { call, report, firstUsedAt });
}

/** `firstUsedAt` is on our own clock. */
function keyedCall(
  context: Context,
  lease: Lease,
  progress: Progress,
  firstUsedAt: number,
): Call | undefined {
  const call = callOf(context.settings, lease.claimed.scope, progress, lease.signal);
  const { key } = progress.record;
  if (key && /^(client|intent)$/.test(planKey(call).source)) return withKey(call, key, firstUsedAt);
  return needsKey(progress.record) ? undefined : call;
}

/** Gives what the wire showed, whatever a plugin made of it, or `undefined` if the client is set up wrongly. */
function run(context: Context, call: Call, progress: Progress, guard: Guard): Promise<Report | undefined> {
  // An earlier success counts as doubt here, so that the outcome tells what this send saw.
  const outcome = progress.doubtAt === null ? 'not-applied' : 'unknown';
  const history = storedHistory(outcome, progress.record.refusedAt !== undefined);
  const work: Work = (changed) => send(changed, { history, guard });
  if (isWatched(call)) return runWatched(context, call, work);
  return work(call).catch((mistake) => void context.report(mistake));
}

async function runWatched(context: Context, call: Call, work: Work): Promise<Report | undefined> {
  let sending: Promise<Report> | undefined;
  let mistake: unknown;
  try {
    await runCall(call, (changed) => (sending = work(changed)));
  } catch (error) {
    mistake = error;
  }
  const report = await sending?.catch(() => undefined);
  if (!report)
    context.report(mistake ?? new TypeError('A plugin answered an outbox entry without sending it.'));
  // A `call` plugin that fails once the send has succeeded is in no report.
  else if (mistake && !report.failure) context.report(membersOf(mistake).cause ?? mistake);
  return report;
}
