import { type Outcome, RequestError } from '../../base/errors.js';
import { randomId } from '../../base/ids.js';
import { quietly } from '../../base/quietly.js';
import { type Call, createCall } from '../../core/call.js';
import { attemptUntilDone } from '../../core/retry.js';
import { runCall } from '../../core/run.js';
import { applyOptions } from '../../core/settings.js';
import { attachKey, lastSendAt, planKey } from '../keys/key.js';
import type { Context } from './context.js';
import { problemOf } from './credentials.js';
import type { Claimed, Lease } from './lease.js';
import { isOffline } from './offline.js';
import {
  bodyOf,
  type EntryRecord,
  hasWholeBody,
  isKeyMoved,
  outcomeOfEntry,
  readRecord,
  writeRecord,
} from './record.js';
import { delayMsOf, type Fate, fateOf } from './rules.js';
import type { StoredProblem } from './types.js';

/** What became of a claim. */
interface Report {
  fate: Fate;
  outcome: Outcome;
  attempts: number;
  data?: unknown;
  error?: RequestError;
  problem?: StoredProblem | undefined;
}

export interface Settlement {
  delivered: boolean;
  /** Set if the entry stays pending. */
  dueInMs?: number;
}

/** A wait this long is better spent in the store, where it holds no slot and survives the process. */
const MAX_WAIT_MS = 1000;

/** Sends one claimed entry and settles it. Rejects only if the store fails, and then the lease runs out. */
export async function deliver(context: Context, claimed: Claimed, lease: Lease): Promise<Settlement> {
  const record = await recordToSend(context, claimed, lease);
  const report = await send(context, claimed, record, lease);
  if (report.fate !== 'delivered') return keep(context, claimed, record, report);
  if (!(await handOver(context, claimed, record, report))) {
    return keep(context, claimed, record, { ...report, fate: 'pending' });
  }
  return { delivered: await context.entries.remove(context.owner, claimed.entry.id, claimed.token) };
}

/** An entry that cannot have arrived follows the client to a new place for its key, and stores that first. */
async function recordToSend(
  context: Context,
  claimed: Claimed,
  lease: Lease,
): Promise<EntryRecord | undefined> {
  const { entries, owner, keyPlace } = context;
  const { entry, token, storeAt } = claimed;
  const stored = readRecord(entry);
  if (!stored?.key || stored.keyPlace === keyPlace || entry.doubtAt !== null) return stored;
  const record = { ...stored, keyPlace };
  const asClaimed = {
    token,
    reason: null,
    attempts: entry.attempts + 1,
    doubtAt: storeAt,
    delayMs: context.lease,
  };
  if (!(await entries.update(owner, entry.id, token, { ...asClaimed, record: writeRecord(record) })))
    lease.forfeit();
  return record;
}

async function send(
  context: Context,
  claimed: Claimed,
  record: EntryRecord | undefined,
  lease: Lease,
): Promise<Report> {
  const { entry, storeAt, askedAt } = claimed;
  const unsent = { outcome: outcomeOfEntry(entry, record), attempts: 0 };
  // A request that was fit to add fails to build if it has been damaged since, or has no room for its key.
  const call =
    record && hasWholeBody(entry, record) && quietly(() => callOf(context, claimed, record, lease));
  if (!call) return { ...unsent, fate: 'unreadable' };

  const keyEndsAt = call.key
    ? lastSendAt(entry.doubtAt ?? storeAt, context.settings) - storeAt + askedAt
    : Infinity;
  const tooOld = entry.doubtAt !== null && Date.now() >= keyEndsAt;
  if (tooOld || isKeyMoved(entry, record, context.keyPlace)) return { ...unsent, fate: 'expired' };
  // A worker that was frozen past its lease must not send: the lane may have moved on without it.
  call.sendBy = () => (isOffline() ? 0 : Math.min(keyEndsAt, lease.endsAt()));
  // Another process may have discarded the entry during the wait.
  call.beforeRetry = lease.renew;
  try {
    const { data } = await runCall(call, attemptUntilDone);
    return { fate: 'delivered', outcome: 'applied', attempts: call.attempts, data };
  } catch (error) {
    if (error instanceof TypeError) {
      // Nothing was sent: the client is set up wrongly, which is no fault of the entry.
      quietly(() => context.onError?.(error));
      return { ...unsent, fate: 'pending' };
    }
    if (!(error instanceof RequestError)) throw error;
    const fate = fateOf({ error, diagnosis: call.diagnosis, seeOther: call.seeOther !== undefined });
    return { fate, outcome: error.outcome, attempts: call.attempts, error, problem: problemOf(error, call) };
  }
}

/** The call that the entry stands for, in the state that earlier claims left it in. */
function callOf(
  context: Context,
  { entry }: Claimed,
  record: EntryRecord,
  { signal }: Lease,
): Call | undefined {
  const headers = Object.entries(record.headers).map(([name, value]) => [name, value ?? undefined] as const);
  const timeout = record.timeout === null ? Infinity : record.timeout;
  const settings = applyOptions(context.settings, { headers, body: bodyOf(entry, record), timeout, signal });
  const call = createCall(settings, record.method, record.route, record.target);
  if (record.key && planKey(call).source !== 'client') return undefined;
  if (record.key) attachKey(call, record.key);
  // An earlier success counts as doubt here, so that the outcome tells what this send saw.
  call.lost = entry.doubtAt !== null;
  call.outcome = call.lost ? 'unknown' : 'not-applied';
  call.maxWaitMs = MAX_WAIT_MS;
  return call;
}

async function handOver(
  context: Context,
  { entry }: Claimed,
  record: EntryRecord | undefined,
  { data }: Report,
): Promise<boolean> {
  try {
    await context.onDelivered?.({ id: entry.id, meta: record?.meta, data });
    return true;
  } catch (error) {
    quietly(() => context.onError?.(error));
    return false;
  }
}

/** Writes back an entry that stays: pending with its backoff, or parked. */
async function keep(
  context: Context,
  claimed: Claimed,
  record: EntryRecord | undefined,
  report: Report,
): Promise<Settlement> {
  const { entry, token, storeAt } = claimed;
  const { fate, error } = report;
  const outcome = record?.applied ? 'applied' : report.outcome;
  // A send that failed in `auth` counts as well, so that its backoff grows.
  const attempts = entry.attempts + Math.max(report.attempts, fate === 'pending' ? 1 : 0);
  const reason = fate === 'pending' || fate === 'delivered' ? null : fate;
  const sent = report.attempts > 0;
  const delayMs = delayMsOf(attempts, error, context.settings.retry, Math.random());

  const held = await context.entries.update(context.owner, entry.id, token, {
    record:
      record && sent
        ? writeRecord({
            ...record,
            applied: outcome === 'applied',
            problem: report.problem ?? record.problem,
          })
        : entry.record,
    token: randomId(),
    reason,
    attempts,
    // The claim recorded doubt in case this process died. It stands unless this send disproved it.
    doubtAt: outcome === 'not-applied' ? null : (entry.doubtAt ?? (sent ? storeAt : null)),
    delayMs,
  });
  if (held && reason)
    quietly(() => context.onParked?.({ id: entry.id, meta: record?.meta, reason, outcome, error }));
  return held && !reason ? { delivered: false, dueInMs: delayMs } : { delivered: false };
}
