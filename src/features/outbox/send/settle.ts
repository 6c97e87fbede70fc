import type { RequestError } from '../../../base/errors.js';
import { type Success, withLazyHeaders } from '../../../core/outcome/report.js';
import { backoffMs } from '../../../policy/decide.js';
import { scopeOf } from '../../intents/owner.js';
import { leaveIntent, UNSENT } from '../entry/intent.js';
import { outcomeOf, readRecord } from '../entry/record.js';
import type { Revision } from '../entry/state.js';
import type { ParkReason } from '../types.js';
import type { Delivery, Ending, Settled } from './delivery.js';
import { failIn, updateRecord } from './failure.js';
import { attemptsLeft, delayMsOf } from './outcome.js';

type Claim = Pick<Delivery, 'setup' | 'lease' | 'host'>;

/** Stores how a delivery has ended, and runs the callback for that. */
export async function settle(delivery: Delivery, ending: Ending): Promise<Settled> {
  const { setup, lease, entry, health } = delivery;
  const revision = { ...entry, body: undefined };
  switch (ending.type) {
    case 'delivered':
      return handOver(delivery, ending.answer);
    case 'duplicate':
      await remove(delivery, 'discarded');
      return {};
    case 'parked':
      return {
        ...(await park(delivery, ending.reason, await withoutIntent(delivery), delivery.error)),
        health,
      };
    case 'failed': {
      if (attemptsLeft(setup, entry) <= 0 && !entry.record.checks)
        return settle(delivery, { type: 'parked', reason: 'exhausted' });
      const { askedMs } = ending;
      const tries = entry.attempts + (entry.record.checks?.count ?? 0);
      const delayMs = delayMsOf(tries, askedMs, setup.settings.retry, Math.random());
      await lease.commit({ type: 'back-off', revision, delayMs, askedMs });
      return { dueInMs: delayMs, health: lease.isHalted ? undefined : health };
    }
    case 'waiting':
      await lease.commit({ type: 'back-off', revision, delayMs: ending.delayMs });
      return { dueInMs: ending.delayMs, waitsFor: ending.waitsFor, health };
    case 'early':
      await lease.commit({ type: 'schedule', revision, at: ending.at });
      return { dueInMs: ending.at - lease.now() };
    case 'held':
      // It is due again only just after now, so that the flush which claimed it does not do so again.
      await lease.commit({ type: 'back-off', revision, delayMs: 1 });
      return { health: lease.isHalted ? undefined : health };
  }
}

/** Undoes a claim, so that the entry keeps its turn. */
export async function release({ lease, host }: Claim): Promise<Settled> {
  host.enter('storing');
  await lease.commit({ type: 'release', unclaimed: lease.unclaimed });
  return { isReleased: true };
}

/** The entry is deleted only once `onDelivered` has resolved. */
async function handOver(delivery: Delivery, { data, head, reconciled }: Success): Promise<Settled> {
  const { setup, lease, host, entry } = delivery;
  const { onDelivered } = setup;
  const { owner, id } = lease.unclaimed;
  const { record } = entry;
  host.enter('callback');
  if (record.intent) await leaveIntent(setup, owner, record, { ...UNSENT, outcome: 'applied' });
  try {
    const facts = { id, meta: record.meta, scope: scopeOf(owner), data, status: head.status };
    const event = onDelivered && withLazyHeaders(reconciled ? { ...facts, reconciled } : facts, head);
    if (event) await host.runCallback(() => onDelivered(event));
  } catch (thrown) {
    const failed = failIn(delivery, 'onDelivered', thrown);
    const { checks, keyless } = record;
    updateRecord(delivery, { applied: true, checks: checks && { ...checks, count: checks.count + 1 } });
    delivery.entry = { ...delivery.entry, doubtAt: entry.doubtAt ?? lease.now() };
    // Only a replay or a check could give the data once more.
    const isLost = keyless && !setup.settings.reconcile;
    return settle(delivery, isLost ? { type: 'parked', reason: 'unconfirmed' } : failed);
  }
  return { isDelivered: await remove(delivery, 'delivered', data), health: 'answered' };
}

async function remove(
  { setup, lease, host }: Claim,
  as: 'delivered' | 'discarded',
  data?: unknown,
): Promise<boolean> {
  const { owner, id, token } = lease.stored;
  host.enter('storing');
  const wasHeld = await setup.entries.remove(owner, id, token);
  if (wasHeld) setup.changes.announce(as, owner, lease.stored, data);
  return wasHeld;
}

/** An entry that is parked with nothing applied frees its intent, unless that shows it to be in doubt after all. */
async function withoutIntent({ setup, lease, entry }: Delivery): Promise<Revision> {
  const { attempts, doubtAt } = entry;
  if (doubtAt !== null) return { record: entry.record, attempts, doubtAt };
  const record = await leaveIntent(setup, lease.unclaimed.owner, entry.record, UNSENT);
  return {
    record,
    attempts,
    doubtAt: record.intent?.shared ? (record.intent.since ?? 0) + lease.clockOffset : null,
  };
}

export async function park(
  claim: Claim,
  reason: ParkReason,
  revision: Revision,
  error?: RequestError,
): Promise<Settled> {
  const reports = !!claim.setup.onParked;
  const isParked = await claim.lease.commit({ type: 'park', reason, revision, reports });
  return isParked && reports ? reportParked(claim, error) : {};
}

/** Runs `onParked` for an entry that is parked and still under its lease. */
export async function reportParked(
  { setup, lease, host }: Claim,
  error: RequestError | undefined,
): Promise<Settled> {
  const { owner, id, reason, doubtAt, addedAt } = lease.stored;
  const record = readRecord(lease.stored);
  const facts = { id, meta: record?.meta, scope: scopeOf(owner), reason: reason as ParkReason, error };
  host.enter('callback');
  try {
    await host.runCallback(() => setup.onParked?.({ ...facts, outcome: outcomeOf({ record, doubtAt }) }));
  } catch (thrown) {
    setup.report(thrown);
    // Waiting for as long as the entry is old doubles the wait each time, with no count to keep.
    const { retry } = setup.settings;
    const ageMs = Math.min(lease.now() - addedAt, retry.maxDelay);
    const delayMs = Math.ceil(Math.max(1, backoffMs(1, retry, Math.random()), ageMs));
    await lease.commit({ type: 'fail-report', delayMs });
    return { dueInMs: delayMs };
  }
  await lease.commit({ type: 'report' });
  return {};
}
