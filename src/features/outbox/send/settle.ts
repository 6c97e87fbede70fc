import type { RequestError } from '../../../base/errors.js';
import { type Success, withLazyHeaders } from '../../../core/outcome/report.js';
import { backoffMs } from '../../../policy/decide.js';
import { scopeOf } from '../../intents/owner.js';
import { outcomeOf } from '../entry/doubt.js';
import { leaveIntent, UNSENT } from '../entry/intent.js';
import { readRecord, withoutHold } from '../entry/record.js';
import type { Revision } from '../entry/state.js';
import type { ParkReason } from '../types.js';
import type { Action, Delivery, DeliveryEnd } from './delivery.js';

// The ways in which a claim ends. Each stores what became of the entry, and runs the callback for that.

type Claimed = Pick<Delivery, 'setup' | 'lease' | 'host'>;

/** Further off than any entry will be kept, and near enough for a store's integers. */
const LONGEST_DELAY_MS = 1e13;

/** Puts the entry back in the store for a wait. */
export async function postpone(
  { lease, entry, health, last }: Delivery,
  waitMs: number,
): Promise<DeliveryEnd> {
  const delayMs = Math.ceil(Math.min(waitMs, LONGEST_DELAY_MS));
  await lease.commit({
    type: 'back-off',
    revision: { ...entry, body: undefined },
    delayMs,
    askedMs: last.askedMs,
  });
  return { dueInMs: delayMs, health: lease.isHalted ? undefined : health };
}

/** For an entry that may not be sent just now. It is due 1 ms later, so that this flush does not claim it again. */
export async function hold(delivery: Delivery): Promise<DeliveryEnd> {
  return { health: (await postpone(delivery, 1)).health };
}

/** Undoes a claim, so that the entry keeps its turn. */
export async function release({ lease }: Claimed): Promise<DeliveryEnd> {
  await lease.commit({ type: 'release', unclaimed: lease.unclaimed });
  return { isReleased: true };
}

/** Runs `onDelivered`, and deletes the entry once that has resolved. If it throws, the entry has a next step. */
export const handOver: Action = async (delivery) => {
  const { setup, lease, host } = delivery;
  const { onDelivered } = setup;
  const { owner, id } = lease.unclaimed;
  const { record } = delivery.entry;
  // `nextStep` finishes only after a response or a check that found the write.
  const { data, head, reconciled } = delivery.last.response as Success;
  if (record.intent) await leaveIntent(setup, owner, record, { ...UNSENT, outcome: 'applied' });
  try {
    const facts = { id, meta: record.meta, scope: scopeOf(owner), data, status: head.status };
    const event = onDelivered && withLazyHeaders(reconciled ? { ...facts, reconciled } : facts, head);
    if (event) await host.runCallback(() => onDelivered(event));
  } catch (thrown) {
    delivery.learn({ type: 'applied' });
    return delivery.failIn('onDelivered', thrown);
  }
  return { isDelivered: await remove(delivery, 'delivered', data), health: 'responded' };
};

export async function remove(
  { setup, lease }: Claimed,
  as: 'delivered' | 'discarded',
  data?: unknown,
): Promise<boolean> {
  const { owner, id, token } = lease.stored;
  const wasHeld = await setup.entries.remove(owner, id, token);
  if (wasHeld) setup.changes.announce(as, owner, lease.stored, data);
  return wasHeld;
}

/** Parks the entry. If nothing was applied it frees its intent, which may show it to be in doubt after all. */
export async function giveUp(delivery: Delivery, reason: ParkReason): Promise<DeliveryEnd> {
  const { entry, health } = delivery;
  if (outcomeOf(entry, entry.record) === 'not-applied') await freeIntent(delivery);
  return { ...(await park(delivery, reason, delivery.entry, delivery.error)), health };
}

/** The entry lets go first. Otherwise, after a crash, it would send its old key while a call sent a new one. */
export async function freeIntent(delivery: Delivery, { ruledOut = false } = {}): Promise<void> {
  const { setup, lease, entry } = delivery;
  const { record } = entry;
  const revision = { record: withoutHold(record), doubtAt: entry.doubtAt };
  // If the lease is lost, another worker may be sending the entry.
  if (!record.intent || !(await lease.commit({ type: 'rewrite', revision }))) return;
  const left = await leaveIntent(setup, lease.unclaimed.owner, record, { ...UNSENT, ruledOut });
  delivery.learn({ type: 'intent', record: left });
}

export async function park(
  claimed: Claimed,
  reason: ParkReason,
  entry: Revision,
  error?: RequestError,
): Promise<DeliveryEnd> {
  const reports = !!claimed.setup.onParked;
  const revision = { ...entry, body: undefined };
  const isParked = await claimed.lease.commit({ type: 'park', reason, revision, reports });
  return isParked && reports ? reportParked(claimed, error) : {};
}

/** Runs `onParked` for an entry that is parked and still under its lease. */
export async function reportParked(
  { setup, lease, host }: Claimed,
  error: RequestError | undefined,
): Promise<DeliveryEnd> {
  const { owner, id, reason, addedAt } = lease.stored;
  const record = readRecord(lease.stored);
  const facts = { id, meta: record?.meta, scope: scopeOf(owner), reason: reason as ParkReason, error };
  try {
    await host.runCallback(() => setup.onParked?.({ ...facts, outcome: outcomeOf(lease.stored, record) }));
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
