import * as is from '../../../base/checks.js';
import type { Outcome } from '../../../base/errors.js';
import type { StoredEntry } from '../../../stores/store.js';
import type { Setup } from '../setup.js';
import type { EntryChanges, ReviveOptions } from '../types.js';
import { type Amended, amend } from './amend.js';
import { hasWholeBody } from './body.js';
import { commit } from './commit.js';
import { CHANGE_RULES } from './compose.js';
import { forgetIntent, holdsIntent, leaveIntent, reviewIntent, UNSENT } from './intent.js';
import { asNewWrite, needsKey, outcomeOf, readRecord } from './record.js';
import { mustBeChecked } from './replay.js';
import { asNewUpload } from './resumable.js';
import { type Revision, stateOf } from './state.js';

/** Changes an entry that is known not to have been applied. Losing a race means looking again. */
export async function update(setup: Setup, owner: string, id: string, given: EntryChanges): Promise<boolean> {
  is.check('changes', given, is.object);
  const changes = is.checkAll('', given, CHANGE_RULES);
  for (;;) {
    const entry = await setup.entries.get(owner, id);
    const read = entry && readRecord(entry);
    if (!read) return false;
    // A direct call under the entry's intent may have sent the write.
    const before = holdsIntent(read) ? await reviewIntent(setup, owner, read) : read;
    if (stateOf(entry) === 'claimed' || outcomeOf({ ...entry, record: before }) !== 'not-applied')
      return false;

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

/** Makes a parked entry pending again, in its old place in its lane. Losing a race means looking again. */
export async function revive(setup: Setup, owner: string, id: string, given: ReviveOptions): Promise<void> {
  const { force = false, ...changes } = is.checkAll('', given, { ...CHANGE_RULES, force: is.flag });
  for (;;) {
    const entry = await setup.entries.get(owner, id);
    if (!entry?.reason) throw cannotRetry(id, entry ? 'it is not parked' : 'there is no such entry');
    const now = await setup.entries.now();
    const revision = await revived(setup, entry, changes, { force, now });
    if (await commit(setup, entry, { type: 'revive', revision, at: dueAtOf(changes, now) }, now)) return;
  }
}

/** `retryAll` skips an entry for this error, and rejects for any other. */
export class CannotRetry extends Error {}

function cannotRetry(id: string, why: string): Error {
  return new CannotRetry(`Outbox entry "${id}" cannot be retried: ${why}.`);
}

async function revived(
  setup: Setup,
  entry: StoredEntry,
  changes: EntryChanges,
  { force, now }: { force: boolean; now: number },
): Promise<Revision> {
  const { owner, id, attempts, doubtAt } = entry;
  const read = readRecord(entry);
  if (!read) throw cannotRetry(id, 'it is damaged, or needs a later release of surefetch');
  // A release that could not read the entry has parked it without telling its intent.
  const before = doubtAt === null && holdsIntent(read) ? await leaveIntent(setup, owner, read, UNSENT) : read;
  const amended = await amend(setup, { record: before, body: entry.body }, changes);
  if (!hasWholeBody(amended)) throw cannotRetry(id, 'its body is damaged');

  const outcome = outcomeOf({ record: before, doubtAt });
  const plan = planRevival({
    // An entry with a `later` value to fill in counts as never sent, which only a new write can be.
    isNewWrite: amended.isNewWrite || !!amended.record.blanks,
    isNewRequest: amended.isNewRequest,
    outcome,
    force,
    keepsKey: before.refusedAt !== undefined,
    mustBeChecked: mustBeChecked(setup, { record: before, attempts, doubtAt }, now),
    canCheck: !!setup.settings.reconcile,
  });
  const isRepeatable = !needsKey(before) && !before.keyless;
  if (!plan) {
    const state = outcome === 'applied' ? 'was applied' : 'may have been applied';
    const risk = isRepeatable ? 'this would write over it' : 'sending it anew could apply it twice';
    throw cannotRetry(
      id,
      `it ${state}, and ${risk}. Check with the server, then discard it or pass force: true`,
    );
  }

  if (force && before.intent) await forgetIntent(setup, owner, before);
  const record = plan === 'new write' ? asNewWrite(amended.record) : amended.record;
  const checks = record.checks && { doubtEndedAt: record.checks.doubtEndedAt, count: 0 };
  const resumable = force && record.resumable ? asNewUpload(record.resumable) : record.resumable;
  return {
    record: { ...record, checks, resumable, busySince: undefined, attemptsBefore: attempts },
    body: amended.body === entry.body ? undefined : amended.body,
    // Doubt belongs to a write. That of a PUT or DELETE is about the resource, and stays.
    doubtAt: plan === 'new write' && !isRepeatable ? null : doubtAt,
  };
}

interface Revival extends Pick<Amended, 'isNewWrite' | 'isNewRequest'> {
  readonly outcome: Outcome;
  readonly force: boolean;
  /** Its refusal may have answered only a browser's hidden copy. */
  readonly keepsKey: boolean;
  readonly mustBeChecked: boolean;
  readonly canCheck: boolean;
}

/** What a parked entry may go on as, or `undefined` if either could apply it twice. */
function planRevival(revival: Revival): 'same write' | 'new write' | undefined {
  const { outcome, force, keepsKey, isNewWrite, isNewRequest } = revival;
  if (force) return 'new write';
  if (outcome === 'not-applied') return keepsKey && !isNewRequest ? 'same write' : 'new write';
  if (isNewWrite) return undefined;
  return (revival.mustBeChecked ? revival.canCheck : outcome === 'unknown') ? 'same write' : undefined;
}

/** A time in the past would put the entry ahead of those that are due already. */
function dueAtOf({ runAt }: EntryChanges, now: number): number | undefined {
  return runAt === undefined ? undefined : Math.max(new Date(runAt).getTime(), now);
}
