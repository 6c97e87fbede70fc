import { Failure } from '../../../base/failure.js';
import { createLimits, within } from '../../../base/limits.js';
import { quietly } from '../../../base/quietly.js';
import { scopeOf } from '../../intents/owner.js';
import { callOf } from '../entry/call.js';
import { holdsIntent, reviewIntent, takeIntent } from '../entry/intent.js';
import { fillBlanks } from '../entry/later.js';
import { takeName } from '../entry/name.js';
import { type Entry, type EntryRecord, hasLastingName, needsKey } from '../entry/record.js';
import type { Setup } from '../setup.js';
import { type Delivery, type Ending, HELD, rewrite, type Step } from './delivery.js';
import { countAttempt, failIn, noteError } from './failure.js';

// The steps that an entry may need before it can be sent.

/** An entry that waits for another looks again after as long as it is old, within these bounds. */
const WAIT_MS = { least: 250, most: 10_000 };

/** Asks `resolve` for each `later` value. */
export const fill: Step = async (delivery) => {
  const { setup, lease, entry } = delivery;
  const { owner, id, addedAt } = lease.unclaimed;
  const event = { id, meta: entry.record.meta, scope: scopeOf(owner) };
  const limits = createLimits([lease.signal], 'deadline', setup.settings.deadline);
  const values = new Map<string, unknown>();
  for (const [marker, json] of Object.entries(entry.record.blanks ?? {})) {
    const ref: unknown = JSON.parse(json);
    // Looked up first: by the time that an entry has gone, its `onDelivered` has stored the value.
    const waitsFor = await awaitedId(delivery, ref);
    try {
      values.set(marker, await within(limits, Promise.resolve(setup.resolve?.(ref, event))));
    } catch (thrown) {
      if (lease.isHalted) return HELD;
      countAttempt(delivery);
      return failIn(
        delivery,
        'resolve',
        thrown instanceof Failure ? new Error(`resolve ${thrown.message}.`) : thrown,
      );
    }
    if (values.get(marker) !== undefined) continue;
    if (waitsFor === undefined) return { type: 'parked', reason: 'unresolved' };
    return {
      type: 'waiting',
      waitsFor,
      delayMs: Math.min(Math.max(lease.now() - addedAt, WAIT_MS.least), WAIT_MS.most),
    };
  }

  let filled: Entry;
  try {
    filled = { ...entry, ...fillBlanks(entry, values, setup.settings) };
  } catch (cause) {
    setup.report(
      new TypeError(`resolve gave a value that cannot stand where entry "${id}" has it.`, { cause }),
    );
    return { type: 'parked', reason: 'unresolved' };
  }
  return rewrite(delivery, filled);
};

/** `ref`, if it is the id of an entry that can be sent before this one. Those in its own lane are behind it. */
async function awaitedId({ setup, lease }: Delivery, ref: unknown): Promise<string | undefined> {
  const { owner, id, lane } = lease.unclaimed;
  const other = typeof ref === 'string' && ref !== id ? await setup.entries.get(owner, ref) : undefined;
  return other && (lane === null || other.lane !== lane) ? other.id : undefined;
}

/** Takes the entry's intent unless it has it, and learns what the intent's other uses have done. */
export const joinIntent: Step = async (delivery) => {
  const { setup, lease, entry } = delivery;
  delivery.hasJoinedIntent = true;
  if (!quietly(() => callOf(setup, lease.unclaimed.owner, entry)))
    return { type: 'parked', reason: 'unreadable' };
  const joined = await (hasLastingName(entry.record) ? joinName : joinKey)(delivery);
  if ('type' in joined) return joined;

  const { shared, since } = joined.intent ?? {};
  const sharedAt = since === undefined ? lease.now() : since + lease.clockOffset;
  const doubtAt = shared ? Math.min(entry.doubtAt ?? Infinity, sharedAt) : entry.doubtAt;
  if (joined === entry.record && doubtAt === entry.doubtAt) return undefined;
  return rewrite(delivery, { ...delivery.entry, record: joined, doubtAt });
};

async function joinKey(delivery: Delivery): Promise<EntryRecord | Ending> {
  const { setup, lease, entry } = delivery;
  const { owner } = lease.unclaimed;
  const reviewed = holdsIntent(entry.record) ? await reviewIntent(setup, owner, entry.record) : entry.record;
  if (holdsIntent(reviewed)) return reviewed;
  const { record, error } = await takeIntent(setup, owner, { ...entry, record: reviewed });
  if (!error) return record;
  noteError(delivery, error);
  const { lastError } = delivery.entry.record;
  return error.reason === 'expired' ? { ...record, lastError } : { type: 'parked', reason: 'rejected' };
}

async function joinName(delivery: Delivery): Promise<EntryRecord | Ending> {
  const { setup, lease, entry } = delivery;
  const { record } = entry;
  const standing = await takeName(setup, lease.unclaimed.owner, lease.unclaimed.id, entry);
  if (standing === 'held') return record;
  if (standing === 'applied') return { ...record, applied: true };
  if (standing === 'inherited')
    return { ...record, intent: record.intent && { ...record.intent, shared: true } };
  if (standing === 'duplicate') return { type: 'duplicate' };
  noteError(delivery, standing);
  return { type: 'parked', reason: 'rejected' };
}

/** An entry that cannot have arrived follows the client to a new place for its key. */
export function hasKeyToMove({ keyPlace, settings }: Setup, { record, doubtAt }: Entry): boolean {
  return (
    record.keyPlace !== keyPlace && doubtAt === null && needsKey(record) && settings.idempotency.declared
  );
}

export const followKey: Step = (delivery) => {
  const { setup, entry } = delivery;
  return rewrite(delivery, { ...entry, record: { ...entry.record, keyPlace: setup.keyPlace } });
};
