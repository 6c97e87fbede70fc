import * as is from '../../../base/checks.js';
import { nextStep } from '../../../policy/next-step.js';
import type { StoredEntry } from '../../../stores/store.js';
import type { Setup } from '../setup.js';
import type { EntryChanges, ReviveOptions } from '../types.js';
import { type Amended, amend } from './amend.js';
import { hasWholeBody } from './body.js';
import { commit } from './commit.js';
import { CHANGE_RULES } from './compose.js';
import { asNewWrite, asRevived, historyOf, outcomeOf, writeOf } from './doubt.js';
import { forgetIntent, holdsIntent, leaveIntent, reviewIntent, UNSENT } from './intent.js';
import { type Entry, readRecord } from './record.js';
import { asNewUpload } from './resumable.js';
import { type Revision, stateOf } from './state.js';

/** Changes an entry that is known not to have been applied. After a lost race it tries again. */
export async function update(setup: Setup, owner: string, id: string, given: EntryChanges): Promise<boolean> {
  is.check('changes', given, is.object);
  const changes = is.checkAll('', given, CHANGE_RULES);
  for (;;) {
    const entry = await setup.entries.get(owner, id);
    const read = entry && readRecord(entry);
    if (!read) return false;
    // Another use of the entry's intent may have sent the write.
    const before = await reviewIntent(setup, owner, { record: read, body: entry.body });
    if (stateOf(entry) === 'claimed' || outcomeOf(entry, before) !== 'not-applied') return false;

    const amended = await amend(setup, { record: before, body: entry.body }, changes);
    const record = amended.isNewRequest ? asNewWrite(amended.record) : amended.record;
    const revision = { record, body: amended.body === entry.body ? undefined : amended.body };
    const now = await setup.entries.now();
    if (!(await commit(setup, entry, { type: 'update', revision, at: dueAtOf(changes, now) }, now))) continue;
    // The entry takes its intent again when it is sent, for the request that it is by then.
    if (amended.isNewRequest && holdsIntent(before)) await leaveIntent(setup, owner, before, UNSENT);
    return true;
  }
}

/** Makes a parked entry pending again, in its old place in its lane. After a lost race it tries again. */
export async function revive(setup: Setup, owner: string, id: string, given: ReviveOptions): Promise<void> {
  const { force = false, ...changes } = is.checkAll('', given, { ...CHANGE_RULES, force: is.flag });
  for (;;) {
    const entry = await setup.entries.get(owner, id);
    if (!entry?.reason) throw new CannotRetry(id, entry ? 'it is not parked' : 'there is no such entry');
    const now = await setup.entries.now();
    const revision = await revived(setup, entry, changes, { force, now });
    if (await commit(setup, entry, { type: 'revive', revision, at: dueAtOf(changes, now) }, now)) return;
  }
}

/** `retryAll` skips an entry for this error, and rejects for any other. */
export class CannotRetry extends Error {
  constructor(id: string, why: string) {
    super(`Outbox entry "${id}" cannot be retried: ${why}.`);
  }
}

async function revived(
  setup: Setup,
  entry: StoredEntry,
  changes: EntryChanges,
  { force, now }: { force: boolean; now: number },
): Promise<Revision> {
  const { owner, id } = entry;
  const read = readRecord(entry);
  if (!read) throw new CannotRetry(id, 'it is damaged, or needs a later release of surefetch');
  // A release that could not read the entry has parked it without telling its intent.
  const mustLeave = outcomeOf(entry, read) === 'not-applied' && holdsIntent(read);
  const before = { ...entry, record: mustLeave ? await leaveIntent(setup, owner, read, UNSENT) : read };
  const amended = await amend(setup, before, changes);
  if (!hasWholeBody(amended)) throw new CannotRetry(id, 'its body is damaged');

  const plan = force ? 'new write' : planRevival(setup, before, amended, now);
  if (!plan) {
    const state = outcomeOf(entry, before.record) === 'applied' ? 'was applied' : 'may have been applied';
    const risk = 'this could apply it twice or write over it';
    throw new CannotRetry(
      id,
      `it ${state}, and ${risk}. Check with the server, then discard it or pass force: true`,
    );
  }
  if (force && read.intent) await forgetIntent(setup, owner, before);
  const { resumable } = amended.record;
  const record =
    force && resumable ? { ...amended.record, resumable: asNewUpload(resumable) } : amended.record;
  const body = amended.body === entry.body ? undefined : amended.body;
  return { ...asRevived(setup, { ...before, record }, plan === 'new write'), body };
}

type Plan = 'same write' | 'new write';

/** What a parked entry may go on as, or `undefined` if either could apply it twice. */
function planRevival(setup: Setup, entry: Entry, amended: Amended, now: number): Plan | undefined {
  const write = writeOf(setup, entry, now);
  // A browser's rejection may have been of a hidden copy, so the same request keeps its key.
  if (write.outcome === 'not-applied')
    return historyOf(entry).keepsKey && !amended.isNewRequest ? 'same write' : 'new write';
  // A new `later` value would make the entry count as never sent.
  if (amended.isNewWrite || (amended.record.blanks && !entry.record.blanks)) return undefined;
  const { action } = nextStep({ ...write, attemptsLeft: 1 }, 0);
  // A finished upload goes straight to `onDelivered`.
  const maySend = action === 'send' && (write.outcome === 'unknown' || !!entry.record.resumable);
  return maySend || action === 'check' ? 'same write' : undefined;
}

/** A time in the past would put the entry ahead of those that are due already. */
function dueAtOf({ runAt }: EntryChanges, now: number): number | undefined {
  return runAt === undefined ? undefined : Math.max(new Date(runAt).getTime(), now);
}
