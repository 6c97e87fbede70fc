import type { IntentError } from '../../../base/errors.js';
import { Failure } from '../../../base/failure.js';
import { createLimits, within } from '../../../base/limits.js';
import { quietly } from '../../../base/quietly.js';
import { scopeOf } from '../../intents/owner.js';
import { callOf, isIdempotentEntry } from '../entry/call.js';
import { outcomeOf } from '../entry/doubt.js';
import { holdsIntent, reviewIntent, takeIntent } from '../entry/intent.js';
import { fillBlanks } from '../entry/later.js';
import { takeName } from '../entry/name.js';
import { type EntryRecord, hasLastingName, type StoredRequest } from '../entry/record.js';
import type { Action, Delivery } from './delivery.js';
import { giveUp, hold, postpone, remove } from './settle.js';

/** What the entry needs before its write can take a step, if anything. */
export function preparationFor(delivery: Delivery): Action | undefined {
  const { lease, last } = delivery;
  const { runAt = 0, blanks, intent } = delivery.entry.record;
  if (last.lastSend || last.lastCheck) return undefined;
  if (lease.isHalted) return hold;
  if (runAt > lease.terms.claimedAt) return schedule;
  if (blanks) return fill;
  if (intent && !delivery.hasJoinedIntent) return joinIntent;
  return hasKeyToMove(delivery) ? moveKey : undefined;
}

const schedule: Action = async ({ lease, entry }) => {
  const { runAt = 0 } = entry.record;
  await lease.commit({ type: 'schedule', revision: { ...entry, body: undefined }, at: runAt });
  return { dueInMs: runAt - lease.now() };
};

/** An entry that waits for another looks again after as long as it is old, within these bounds. */
const WAIT_MS = { least: 250, most: 10_000 };

/** Asks `resolve` for each `later` value. */
const fill: Action = async (delivery) => {
  const { setup, lease, entry } = delivery;
  const { owner, id, addedAt } = lease.unclaimed;
  const event = { id, meta: entry.record.meta, scope: scopeOf(owner) };
  const limits = createLimits([lease.signal], 'deadline', setup.settings.deadline);
  const values = new Map<string, unknown>();
  for (const [marker, json] of Object.entries(entry.record.blanks ?? {})) {
    const ref: unknown = JSON.parse(json);
    // Look this up first. Once an entry is gone, its `onDelivered` has stored the value.
    const waitsFor = await awaitedId(delivery, ref);
    try {
      values.set(marker, await within(limits, setup.resolve?.(ref, event)));
    } catch (thrown) {
      if (lease.isHalted) return hold(delivery);
      delivery.countAttempts(1);
      return delivery.failIn(
        'resolve',
        thrown instanceof Failure ? new Error(`resolve ${thrown.message}.`) : thrown,
      );
    }
    if (values.get(marker) !== undefined) continue;
    if (waitsFor === undefined) return giveUp(delivery, 'unresolved');
    const delayMs = Math.min(Math.max(lease.now() - addedAt, WAIT_MS.least), WAIT_MS.most);
    return { ...(await postpone(delivery, delayMs)), waitsFor };
  }

  let filled: StoredRequest;
  try {
    filled = fillBlanks(entry, values, setup.settings);
  } catch (cause) {
    setup.report(
      new TypeError(`resolve returned a value that does not fit its place in entry "${id}".`, { cause }),
    );
    return giveUp(delivery, 'unresolved');
  }
  return delivery.save(filled);
};

/** `ref`, if it is the id of an entry that can be sent before this one. Those in its own lane are behind it. */
async function awaitedId({ setup, lease }: Delivery, ref: unknown): Promise<string | undefined> {
  const { owner, id, lane } = lease.unclaimed;
  const other = typeof ref === 'string' && ref !== id ? await setup.entries.get(owner, ref) : undefined;
  return other && (lane === null || other.lane !== lane) ? other.id : undefined;
}

/** Takes the entry's intent unless it has it, and learns what the intent's other uses have done. */
const joinIntent: Action = async (delivery) => {
  const { setup, lease, entry } = delivery;
  delivery.hasJoinedIntent = true;
  if (!quietly(() => callOf(setup, lease.unclaimed, entry))) return giveUp(delivery, 'unreadable');
  const joined = await (hasLastingName(entry.record)
    ? takeName(setup, lease.unclaimed, entry)
    : joinKey(delivery));
  if (joined === 'duplicate') return remove(delivery, 'discarded').then(() => ({}));

  const { record, error } = joined;
  delivery.learn({ type: 'intent', record });
  if (error) {
    delivery.noteError(error);
    delivery.error = error;
  }
  if (error?.reason === 'conflict') return giveUp(delivery, 'rejected');
  return record === entry.record ? undefined : delivery.save();
};

async function joinKey({
  setup,
  lease,
  entry,
}: Delivery): Promise<{ record: EntryRecord; error?: IntentError }> {
  const { owner } = lease.unclaimed;
  const record = holdsIntent(entry.record) ? await reviewIntent(setup, owner, entry) : entry.record;
  return holdsIntent(record) ? { record } : takeIntent(setup, owner, { ...entry, record });
}

/** If the client now sends keys another way, an entry that cannot have been applied follows it. */
function hasKeyToMove({ setup, entry }: Delivery): boolean {
  const { record } = entry;
  if (!record.key || record.keyPlace === setup.keyPlace || !setup.settings.idempotency.declared) return false;
  return outcomeOf(entry, record) === 'not-applied' && !isIdempotentEntry(setup, record);
}

const moveKey: Action = (delivery) =>
  delivery.save({ record: { ...delivery.entry.record, keyPlace: delivery.setup.keyPlace } });
