import type { Outcome, RequestError } from '../../base/errors.js';
import { randomId } from '../../base/ids.js';
import { quietly } from '../../base/quietly.js';
import { type Call, createCall } from '../../core/call.js';
import type { Guard } from '../../core/guard.js';
import { storedHistory } from '../../core/ledger.js';
import { errorOf, type Report } from '../../core/report.js';
import { runCall } from '../../core/run.js';
import { send } from '../../core/send.js';
import { applyOptions } from '../../core/settings.js';
import { firstUseOfKeptKey, keyTimeLeftMs } from '../../policy/key-age.js';
import { withKey } from '../keys/attach.js';
import { retentionOf } from '../keys/options.js';
import { planKey } from '../keys/plan.js';
import type { Context } from './context.js';
import { problemOf } from './credentials.js';
import type { Claimed, Lease } from './lease.js';
import { isOffline } from './offline.js';
import {
  bodyOf,
  type EntryRecord,
  hasWholeBody,
  isKeyMoved,
  needsKey,
  outcomeOfEntry,
  readRecord,
  writeRecord,
} from './record.js';
import { type Disposition, delayMsOf, dispositionOf } from './rules.js';

/** What became of a claim. */
interface Delivery {
  disposition: Disposition;
  record: EntryRecord | undefined;
  outcome: Outcome;
  /** When its key may first have reached the server, on the store's clock. */
  firstUsedAt: number;
  /** Absent if it was not handed to the core. */
  report?: Report;
  error?: RequestError | undefined;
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
  const { entry } = claimed;
  let record = readRecord(entry);
  // An entry that cannot have arrived follows the client to a new place for its key.
  if (record && needsKey(record) && record.keyPlace !== context.keyPlace && entry.doubtAt === null) {
    record = await rewrite(context, claimed, lease, { ...record, keyPlace: context.keyPlace });
  }
  let delivery = await sendEntry(context, claimed, record, lease);
  if (record && delivery.report?.needsNewKey) {
    record = await rewrite(context, claimed, lease, { ...record, key: randomId(), refusedAt: undefined });
    const attempts = entry.attempts + delivery.report.attempts;
    return deliver(
      context,
      { ...claimed, entry: { ...entry, record: writeRecord(record), doubtAt: null, attempts } },
      lease,
    );
  }
  if (delivery.disposition === 'delivered') {
    if (await handOver(context, claimed, delivery)) {
      return { delivered: await context.entries.remove(context.owner, entry.id, claimed.token) };
    }
    delivery = { ...delivery, disposition: 'pending' };
  }
  return keep(context, claimed, delivery);
}

/** Stores a changed record under the claim, before anything is sent by it. */
async function rewrite(
  context: Context,
  claimed: Claimed,
  lease: Lease,
  record: EntryRecord,
): Promise<EntryRecord> {
  const { entry, token, storeAt } = claimed;
  const held = await context.entries.update(context.owner, entry.id, token, {
    record: writeRecord(record),
    token,
    reason: null,
    attempts: entry.attempts + 1,
    doubtAt: storeAt,
    delayMs: context.lease,
  });
  if (!held) lease.forfeit();
  return record;
}

async function sendEntry(
  context: Context,
  claimed: Claimed,
  record: EntryRecord | undefined,
  lease: Lease,
): Promise<Delivery> {
  const { entry, storeAt, askedAt } = claimed;
  const age = { method: record?.method ?? '', retentionMs: retentionOf(context.settings) };
  const firstUsedAt =
    entry.doubtAt ?? firstUseOfKeptKey({ ...age, firstUsedAt: record?.refusedAt ?? storeAt }, storeAt);
  const unsent = { record, outcome: outcomeOfEntry(entry, record), firstUsedAt };
  // A request that was fit to add fails to build if it has been damaged since, or has no room for its key.
  const call =
    record &&
    hasWholeBody(entry, record) &&
    quietly(() => callOf(context, claimed, record, lease, firstUsedAt - storeAt + askedAt));
  if (!call) return { ...unsent, disposition: 'unreadable' };

  const tooOld =
    entry.doubtAt !== null && keyTimeLeftMs({ ...age, firstUsedAt }, storeAt + Date.now() - askedAt) <= 0;
  if (tooOld || isKeyMoved(entry, record, context.keyPlace)) return { ...unsent, disposition: 'expired' };

  // An earlier success counts as doubt here, so that the outcome tells what this send saw.
  const history = storedHistory(
    entry.doubtAt === null ? 'not-applied' : 'unknown',
    record.refusedAt !== undefined,
  );
  let sending: Promise<Report> | undefined;
  const thrown = await runCall(
    call,
    (changed) => (sending = send(changed, { history, guard: guardOf(lease) })),
  ).then(
    () => undefined,
    (error: unknown) => ({ error }),
  );
  // The entry is settled by what the wire showed, whatever a plugin made of it.
  const report = await sending?.catch(() => undefined);
  if (!report) {
    // Nothing was sent: the client is set up wrongly, which is no fault of the entry.
    quietly(() =>
      context.onError?.(
        thrown?.error ?? new TypeError('A plugin answered an outbox entry without sending it.'),
      ),
    );
    return { ...unsent, disposition: 'pending' };
  }
  const failure = report.verdict?.failure ?? report.failure;
  const error = failure && errorOf(call, report, failure);
  return { ...unsent, disposition: dispositionOf(report), outcome: report.outcome, report, error };
}

function guardOf(lease: Lease): Guard {
  return async ({ after, delayMs }) => {
    if (delayMs > 0) return delayMs >= MAX_WAIT_MS ? 'long wait' : undefined;
    // Another process may have discarded the entry during the wait.
    if (after) await lease.renew();
    if (isOffline()) return 'offline';
    // A worker that was frozen past its lease must not send: the lane may have moved on without it.
    return Date.now() >= lease.endsAt() ? 'lease lost' : undefined;
  };
}

/** The call that the entry stands for. `firstUsedAt` is on our own clock. */
function callOf(
  context: Context,
  { entry }: Claimed,
  record: EntryRecord,
  { signal }: Lease,
  firstUsedAt: number,
): Call | undefined {
  const headers = Object.entries(record.headers).map(([name, value]) => [name, value ?? undefined] as const);
  const timeout = record.timeout === null ? Infinity : record.timeout;
  const settings = applyOptions(context.settings, {
    headers,
    body: bodyOf(entry, record),
    timeout,
    signal,
    context: record.context,
  });
  // Nobody is there to follow a 303 by hand, and only its target proves the write.
  const redirect = settings.redirect === 'manual' ? undefined : settings.redirect;
  const call = createCall({ ...settings, redirect }, record.method, record.route, record.target);
  if (record.key && planKey(call).source === 'client') return withKey(call, record.key, firstUsedAt);
  return needsKey(record) ? undefined : call;
}

async function handOver(
  context: Context,
  { entry }: Claimed,
  { record, report }: Delivery,
): Promise<boolean> {
  try {
    await context.onDelivered?.({ id: entry.id, meta: record?.meta, data: report?.answer?.data });
    return true;
  } catch (error) {
    quietly(() => context.onError?.(error));
    return false;
  }
}

/** Writes back an entry that stays: pending with its backoff, or parked. */
async function keep(context: Context, { entry, token }: Claimed, delivery: Delivery): Promise<Settlement> {
  const { disposition, record, report, error, firstUsedAt } = delivery;
  const outcome = record?.applied ? 'applied' : delivery.outcome;
  // A send that failed in `auth` counts as well, so that its backoff grows.
  const attempts = entry.attempts + Math.max(report?.attempts ?? 0, disposition === 'pending' ? 1 : 0);
  const reason = disposition === 'pending' || disposition === 'delivered' ? null : disposition;
  const sent = !!report?.attempts;
  const delayMs = delayMsOf(attempts, report?.verdict?.askedMs, context.settings.retry, Math.random());

  const held = await context.entries.update(context.owner, entry.id, token, {
    record:
      record && sent
        ? writeRecord({
            ...record,
            applied: outcome === 'applied',
            refusedAt: report.keepsKey ? firstUsedAt : undefined,
            problem: (report.verdict && problemOf(report.verdict, context.settings)) ?? record.problem,
          })
        : entry.record,
    token: randomId(),
    reason,
    attempts,
    // The claim recorded doubt in case this process died. It stands unless this send disproved it.
    doubtAt: outcome === 'not-applied' ? null : (entry.doubtAt ?? (sent ? firstUsedAt : null)),
    delayMs,
  });
  if (held && reason)
    quietly(() => context.onParked?.({ id: entry.id, meta: record?.meta, reason, outcome, error }));
  return held && !reason ? { delivered: false, dueInMs: delayMs } : { delivered: false };
}
