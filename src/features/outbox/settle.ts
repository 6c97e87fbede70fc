import { randomId } from '../../base/ids.js';
import { withLazyHeaders } from '../../core/report.js';
import { backoffMs } from '../../policy/decide.js';
import type { Context } from './context.js';
import { leaveIntent, UNSENT } from './intent.js';
import type { Lease } from './lease.js';
import { outcomeOfEntry, readRecord, writeRecord } from './record.js';
import type { Result } from './result.js';
import { delayMsOf } from './rules.js';
import { attemptsLeft } from './send.js';
import { backoffToken } from './tokens.js';
import type { LastError, ParkReason } from './types.js';

/** An entry as it has been stored again. */
export interface Kept {
  readonly record: string;
  readonly reason: ParkReason | null;
  readonly attempts: number;
  readonly doubtAt: number | null;
  readonly delayMs: number;
}

/** Marks the entry's intent done, and runs `onDelivered`. Says whether that resolved. */
export async function handOver(context: Context, lease: Lease, { record, report }: Result): Promise<boolean> {
  const { owner, scope, entry } = lease.claimed;
  const { onDelivered, callbacks } = context;
  if (record?.intent) await leaveIntent(context, owner, record, { ...UNSENT, outcome: 'applied' });
  if (!onDelivered) return true;

  const head = report?.answer?.head ?? report?.verdict?.head;
  const event = withLazyHeaders(
    { id: entry.id, meta: record?.meta, scope, data: report?.answer?.data, status: head?.status ?? 0 },
    head,
  );
  try {
    await callbacks.run(() => onDelivered(event));
    return true;
  } catch (error) {
    context.report(error);
    return false;
  }
}

/** Undoes a claim, so that the entry keeps its turn. */
export async function giveBack({ entries }: Context, { claimed }: Lease): Promise<void> {
  const { id, record, reason, attempts, doubtAt, dueAt } = claimed.entry;
  const asBefore = {
    record,
    reason,
    attempts,
    doubtAt,
    delayUntil: dueAt,
    delayMs: 0,
    unreported: reason !== null,
  };
  await entries.update(claimed.owner, id, claimed.token, { ...asBefore, token: randomId() });
}

/** Writes back an entry that stays: pending with its backoff, or parked. `undefined` if the lease was lost. */
export async function keep(context: Context, lease: Lease, result: Result): Promise<Kept | undefined> {
  const { owner, entry, token } = lease.claimed;
  const { disposition, report, isHeld } = result;
  // A send that failed in `auth` counts as well, so that its backoff grows.
  const counts = disposition === 'pending' && !isHeld;
  const attempts = Math.max(result.attempts, entry.attempts + (counts ? 1 : 0));
  const isExhausted = counts && attemptsLeft(context, { ...result, attempts }) <= 0;
  const reason = isExhausted
    ? 'exhausted'
    : disposition === 'pending' || disposition === 'delivered'
      ? null
      : disposition;

  let { record, doubtAt } = result;
  if (record && doubtAt === null && (reason || report?.settled)) {
    record = await leaveIntent(context, owner, record, report ?? UNSENT);
    if (record.intent?.shared) doubtAt = lease.toStoreTime(record.intent.since ?? 0);
  }
  const askedMs = report?.verdict?.askedMs;
  const delayMs = isHeld ? 1 : delayMsOf(attempts, askedMs, context.settings.retry, Math.random());
  const isChanged = record && disposition !== 'unreadable';
  const lastError = lastErrorOf(result) ?? record?.lastError;
  const kept = {
    record: record && isChanged ? writeRecord({ ...record, lastError }) : entry.record,
    reason,
    attempts,
    doubtAt,
  };

  // An entry that `onParked` has yet to hear of stays under the lease, so that a crash leaves it to another worker.
  const terms =
    reason && context.onParked
      ? { token, delayMs: context.lease, unreported: true }
      : {
          token: backoffToken(askedMs ? lease.toStoreTime(Date.now()) + Math.min(askedMs, delayMs) : 0),
          delayMs,
        };
  const held = await context.entries.update(owner, entry.id, token, { ...kept, ...terms });
  return held ? { ...kept, delayMs } : undefined;
}

/** What the user's own code threw may hold anything, so only where it was thrown is stored. */
function lastErrorOf({ error, failedIn, report }: Result): LastError | undefined {
  if (error)
    return {
      name: error.name,
      message: error.message,
      status: report?.verdict?.evidence.status || undefined,
    };
  return (
    failedIn && { name: 'Error', message: `The entry failed in ${failedIn}: see onError.`, status: undefined }
  );
}

/** Runs `onParked` for an entry that is parked and still held. If it throws, gives the wait until the next try. */
export async function reportParked(
  context: Context,
  lease: Lease,
  parked: Omit<Kept, 'delayMs'>,
  error: Result['error'],
): Promise<number | undefined> {
  const { owner, scope, entry, token } = lease.claimed;
  const { onParked, callbacks, settings } = context;
  const { reason, attempts, doubtAt } = parked;
  const record = readRecord(parked);
  const facts = { id: entry.id, meta: record?.meta, scope, reason: reason as ParkReason };
  let delayMs: number | undefined;
  try {
    await callbacks.run(() => onParked?.({ ...facts, outcome: outcomeOfEntry(doubtAt, record), error }));
  } catch (thrown) {
    context.report(thrown);
    // As long again as the entry is old, which doubles each time with no count to keep.
    const ageMs = lease.toStoreTime(Date.now()) - entry.addedAt;
    delayMs = Math.max(
      1,
      backoffMs(1, settings.retry, Math.random()),
      Math.min(ageMs, settings.retry.maxDelay),
    );
  }
  lease.release();
  const unreported = delayMs !== undefined;
  const terms = {
    token: unreported ? backoffToken(0) : randomId(),
    delayMs: Math.ceil(delayMs ?? 0),
    unreported,
  };
  await context.entries.update(owner, entry.id, token, {
    record: parked.record,
    reason,
    attempts,
    doubtAt,
    ...terms,
  });
  return delayMs;
}
