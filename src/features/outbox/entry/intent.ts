import type { IntentError, Outcome } from '../../../base/errors.js';
import type { Failure } from '../../../base/failure.js';
import { withOtherUses } from '../../../core/outcome/ledger.js';
import { errorOf } from '../../../core/outcome/report.js';
import { claimIntent, endUse, fingerprintOf, type Intent } from '../../intents/claim.js';
import { checkVersion, outcomeOfIntent, settleIntent, type Use } from '../../intents/rules.js';
import type { Setup } from '../setup.js';
import { callOf, isIdempotentEntry, reconcilerOfEntry } from './call.js';
import { leaveName, lookUpName } from './name.js';
import { type EntryRecord, hasLastingName, type StoredRequest, withoutHold, withSharing } from './record.js';

// To its intent, an entry is one call that lasts until the entry is delivered, parked or discarded.
// An entry that has no key has nothing to share with direct calls, and `name.ts` keeps its intent.

type UseResult = Pick<Use, 'outcome' | 'ruledOut' | 'keepsKey'>;

export const UNSENT: UseResult = { outcome: 'not-applied', ruledOut: false, keepsKey: false };

function intentOf({ intents }: Setup, owner: string, { intent }: EntryRecord): Intent {
  return { records: intents, owner, name: intent?.name ?? '' };
}

export function holdsIntent({ intent }: EntryRecord): boolean {
  return intent?.since !== undefined;
}

/**
 * Counts the entry as a use of its intent, and returns its record with the key, or the error that a call would get.
 * If the key has expired, the entry is still in as much doubt as the intent.
 */
export async function takeIntent(
  setup: Setup,
  owner: string,
  request: StoredRequest,
): Promise<{ record: EntryRecord; error?: IntentError }> {
  const { record } = request;
  const intent = intentOf(setup, owner, record);
  const call = callOf(setup, { owner }, request);
  const claim = await claimIntent(call, intent, await fingerprintOf(call));
  if (!('record' in claim)) {
    const stored = await intent.records.get(owner, intent.name);
    const others = outcomeOfIntent(stored);
    const error = errorOf(call, withOtherUses(claim, others), claim.failure as Failure) as IntentError;
    if (!stored || error.reason !== 'expired') return { record, error };
    const expired = { key: stored.key, intent: { name: intent.name, since: stored.createdAt } };
    return { record: withOthers({ ...record, ...expired }, others), error };
  }
  const { key, createdAt } = claim.record;
  const { outcome, keepsKey } = claim.history;
  const held = {
    key,
    intent: { name: intent.name, since: createdAt },
    refusedAt: keepsKey ? createdAt : undefined,
  };
  return { record: withOthers({ ...record, ...held }, outcome) };
}

/** Prepares a request to be added under its intent. `'done'` means that the write has been made. */
export async function withIntent(
  setup: Setup,
  owner: string,
  id: string,
  request: StoredRequest,
): Promise<StoredRequest | 'done'> {
  const { record, body } = request;
  // An entry that is already queued has already taken its intent.
  if (await setup.entries.get(owner, id)) return request;
  if (hasLastingName(record)) {
    const { standing, error } = await lookUpName(setup, owner, request);
    if (error) throw error;
    return standing === 'done' ? 'done' : { record: withSharing(record, standing === 'abandoned'), body };
  }
  // A request with blanks is not known yet, and a key must not age while its entry waits for its time.
  if (record.blanks || record.runAt !== undefined)
    return { record: await reviewIntent(setup, owner, request), body };
  const { record: taken, error } = await takeIntent(setup, owner, request);
  if (!error) return { record: taken, body };
  if (error.reason !== 'expired' || !reconcilerOfEntry(setup, record)) throw error;
  // A check can still settle a write whose key has expired. Until then the entry is in doubt.
  return { record: withSharing(record, true), body };
}

/** Returns the record with what its intent's other uses have done so far. It changes nothing in the store. */
export async function reviewIntent(
  setup: Setup,
  owner: string,
  request: StoredRequest,
): Promise<EntryRecord> {
  const { record } = request;
  if (!record.intent) return record;
  if (hasLastingName(record)) {
    const { standing, error } = await lookUpName(setup, owner, request);
    return standing === 'abandoned' && !error ? withSharing(record, true) : record;
  }
  const { name } = record.intent;
  const stored = await setup.intents.get(owner, name);
  if (!holdsIntent(record)) {
    const isInUse = outcomeOfIntent(stored) !== 'not-applied';
    const isSame =
      isInUse && stored?.fingerprint === (await fingerprintOf(callOf(setup, { owner }, request)));
    return isSame ? withSharing(record, true) : record;
  }
  const use = { ...UNSENT, key: record.key, queued: false };
  // Under another key the name stands for another write, whose success says nothing of this one.
  const ours = stored && checkVersion(stored).key === record.key ? stored : undefined;
  // The key of a PUT or DELETE never expires, so drop it once the name no longer has it.
  if (!ours && isIdempotentEntry(setup, record)) return withoutHold(record);
  return withOthers(record, settleIntent(ours, use).others);
}

/** Whether the entry's intent is now in use under another key. */
export async function isSuperseded(setup: Setup, owner: string, record: EntryRecord): Promise<boolean> {
  const stored = record.intent && (await setup.intents.get(owner, record.intent.name));
  return outcomeOfIntent(stored) !== 'not-applied' && stored?.key !== record.key;
}

/** Tells the intent how the entry's use has ended. The entry holds it no longer if nothing was applied. */
export async function leaveIntent(
  setup: Setup,
  owner: string,
  record: EntryRecord,
  ending: UseResult,
): Promise<EntryRecord> {
  if (hasLastingName(record)) await leaveName(setup, owner, record, ending.outcome === 'applied');
  if (!holdsIntent(record)) return record;
  const intent = intentOf(setup, owner, record);
  const keepsKey = ending.keepsKey || (!ending.ruledOut && record.refusedAt !== undefined);
  const others = await endUse(intent, { ...ending, keepsKey, key: record.key, queued: false });
  // A replayed rejection holds for every use of this key, whatever has become of the name since.
  const isOver = ending.outcome === 'not-applied' && (others === 'not-applied' || ending.ruledOut);
  return isOver ? withoutHold(record) : withOthers(record, 'unknown');
}

/** For a write that is forced although its key may have been used. That key must not be sent under the name again. */
export async function forgetIntent(setup: Setup, owner: string, request: StoredRequest): Promise<void> {
  const { record } = request;
  const { records, name } = intentOf(setup, owner, record);
  if (hasLastingName(record)) {
    const { stored, standing } = await lookUpName(setup, owner, request);
    if (/^(held|applied|abandoned)$/.test(standing)) await records.swap(owner, name, stored, undefined);
    return;
  }
  for (;;) {
    const stored = await records.get(owner, name);
    if (!stored || stored.key !== record.key || (await records.swap(owner, name, stored, undefined))) return;
  }
}

function withOthers(record: EntryRecord, others: Outcome): EntryRecord {
  if (others === 'not-applied') return record;
  return withSharing(others === 'applied' ? { ...record, applied: true } : record, true);
}
