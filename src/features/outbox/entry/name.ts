import type { IntentError } from '../../../base/errors.js';
import { digestText } from '../../../base/ids.js';
import { errorOf } from '../../../core/outcome/report.js';
import type { IntentRecord } from '../../../stores/store.js';
import { conflictFailure } from '../../intents/claim.js';
import { checkVersion, INTENT_VERSION, isRefused, outcomeOfIntent } from '../../intents/rules.js';
import type { Setup } from '../setup.js';
import { digestBody } from './body.js';
import { callOf } from './call.js';
import { type EntryRecord, readRecord, type StoredRequest } from './record.js';

// The intent of an entry with no key is a lasting name for its write. An entry takes the name before it is sent,
// and marks it done once it is delivered. Where an intent has a key, this has the holder's nonce and id.

/**
 * What an entry finds when it comes to take its name:
 * - `'held'`: it has the name, and may be sent.
 * - `'applied'`: it has the name, and was delivered before its worker died.
 * - `'inherited'`: it has taken over from an entry that was discarded in doubt, and so has that doubt.
 * - `'duplicate'`: another entry has made the write, or is making it.
 */
export type Standing = 'held' | 'applied' | 'inherited' | 'duplicate';

const isHolder = (stored: IntentRecord, { intent }: EntryRecord): boolean =>
  stored.key.startsWith(`${intent?.nonce} `);

/** @throws IntentError if the name is in use for another request. */
export async function isNameDone(setup: Setup, owner: string, request: StoredRequest): Promise<boolean> {
  const stored = await setup.intents.get(owner, nameOf(request.record));
  const error = stored && conflictOf(setup, owner, request, stored, await fingerprintOf(request));
  if (error) throw error;
  return stored?.state === 'done';
}

export async function takeName(
  setup: Setup,
  owner: string,
  id: string,
  request: StoredRequest,
): Promise<Standing | IntentError> {
  const { record } = request;
  const name = nameOf(record);
  const fingerprint = await fingerprintOf(request);
  for (;;) {
    const stored = await setup.intents.get(owner, name);
    const isOwn = !!stored && isHolder(stored, record);
    if (isOwn && stored.state === 'done') return 'applied';
    // An entry that `update` has changed takes its own name afresh.
    if (isOwn && stored.fingerprint === fingerprint) return 'held';

    const isInUse = !!stored && !isOwn && !isRefused(checkVersion(stored));
    const error = isInUse && conflictOf(setup, owner, request, stored, fingerprint);
    if (error) return error;
    if (isInUse && (stored.state === 'done' || (await hasHolder(setup, owner, stored)))) return 'duplicate';

    const key = `${record.intent?.nonce} ${JSON.stringify(id)}`;
    const taken = { version: INTENT_VERSION, name, key, fingerprint, uses: 1, createdAt: Date.now() };
    if (await setup.intents.swap(owner, name, stored, { ...taken, state: 'pending' }))
      return isInUse ? 'inherited' : 'held';
  }
}

export function finishName(setup: Setup, owner: string, record: EntryRecord): Promise<void> {
  return changeOwnName(setup, owner, record, (stored) => ({ ...stored, state: 'done' }));
}

export function freeName(setup: Setup, owner: string, record: EntryRecord): Promise<void> {
  return changeOwnName(setup, owner, record, () => undefined);
}

/** Losing the race means that the name is no longer this entry's. */
async function changeOwnName(
  { intents }: Setup,
  owner: string,
  record: EntryRecord,
  change: (stored: IntentRecord) => IntentRecord | undefined,
): Promise<void> {
  const stored = await intents.get(owner, nameOf(record));
  if (stored && isHolder(stored, record)) await intents.swap(owner, stored.name, stored, change(stored));
}

async function hasHolder({ entries }: Setup, owner: string, stored: IntentRecord): Promise<boolean> {
  const entry = await entries.get(owner, JSON.parse(stored.key.slice(stored.key.indexOf(' '))));
  const record = entry && readRecord(entry);
  return !!record && isHolder(stored, record);
}

const nameOf = ({ intent }: EntryRecord): string => intent?.name ?? '';

/** It is unlike that of any call with a key, which the server could not tell from this write. */
async function fingerprintOf(request: StoredRequest): Promise<string> {
  const { method, target, template } = request.record;
  return digestText(JSON.stringify(['keyless', method, template ?? [target, await digestBody(request)]]));
}

function conflictOf(
  setup: Setup,
  owner: string,
  request: StoredRequest,
  stored: IntentRecord,
  fingerprint: string,
): IntentError | undefined {
  if (isRefused(checkVersion(stored)) || stored.fingerprint === fingerprint) return undefined;
  const facts = { attempts: 0, outcome: outcomeOfIntent(stored), key: undefined };
  return errorOf(callOf(setup, owner, request), facts, conflictFailure(stored.name)) as IntentError;
}
