import type { IntentError } from '../../../base/errors.js';
import { digestText } from '../../../base/ids.js';
import { errorOf } from '../../../core/outcome/report.js';
import type { IntentRecord } from '../../../stores/store.js';
import { conflictFailure } from '../../intents/claim.js';
import { checkVersion, INTENT_VERSION, isRejected, outcomeOfIntent } from '../../intents/rules.js';
import type { Setup } from '../setup.js';
import { digestBody } from './body.js';
import { callOf } from './call.js';
import { type EntryRecord, readRecord, type StoredRequest, withSharing } from './record.js';

// The intent of an entry with no key is a lasting name for its write. The entry takes the name before it is
// sent, and marks it done once it is delivered. In place of a key, the intent stores the holder's nonce and id.

/**
 * What an entry finds under its name:
 * - `'free'`: nobody holds the name, or the entry holds it for a request that `update` has replaced.
 * - `'held'`: the entry holds it.
 * - `'applied'`: the entry holds it, and was delivered before its worker died.
 * - `'abandoned'`: its holder was discarded in doubt. Whoever takes the name inherits that doubt.
 * - `'taken'`, `'done'`: another entry is making the write, or has made it.
 */
type Standing = 'free' | 'held' | 'applied' | 'abandoned' | 'taken' | 'done';

interface Lookup {
  readonly stored: IntentRecord | undefined;
  readonly fingerprint: string;
  readonly standing: Standing;
  /** Set if the name is in use for another request. */
  readonly error?: IntentError;
}

export async function lookUpName(setup: Setup, owner: string, request: StoredRequest): Promise<Lookup> {
  const { record } = request;
  const fingerprint = await fingerprintOf(request);
  const stored = await setup.intents.get(owner, nameOf(record));
  const found = (standing: Standing): Lookup => ({ stored, fingerprint, standing });
  if (!stored || isRejected(checkVersion(stored))) return found('free');
  const isDone = stored.state === 'done';
  const isSame = stored.fingerprint === fingerprint;
  if (isHolder(stored, record)) return found(isDone ? 'applied' : isSame ? 'held' : 'free');

  const lookup = found(isDone ? 'done' : (await hasHolder(setup, owner, stored)) ? 'taken' : 'abandoned');
  if (isSame) return lookup;
  const facts = { attempts: 0, outcome: outcomeOfIntent(stored), key: undefined };
  const error = errorOf(
    callOf(setup, { owner }, request),
    facts,
    conflictFailure(stored.name),
  ) as IntentError;
  return { ...lookup, error };
}

/** Resolves to the record with what the name says of the write, or to `'duplicate'` if another entry makes it. */
export async function takeName(
  setup: Setup,
  { owner, id }: { owner: string; id: string },
  request: StoredRequest,
): Promise<{ record: EntryRecord; error?: IntentError } | 'duplicate'> {
  const { record } = request;
  const name = nameOf(record);
  for (;;) {
    const { stored, fingerprint, standing, error } = await lookUpName(setup, owner, request);
    if (error) return { record, error };
    if (standing === 'held') return { record };
    if (standing === 'applied') return { record: { ...record, applied: true } };
    if (standing === 'taken' || standing === 'done') return 'duplicate';

    const key = `${record.intent?.nonce} ${JSON.stringify(id)}`;
    const taken = { version: INTENT_VERSION, name, key, fingerprint, uses: 1, createdAt: Date.now() };
    if (await setup.intents.swap(owner, name, stored, { ...taken, state: 'pending' }))
      return { record: withSharing(record, standing === 'abandoned') };
  }
}

/** Marks the entry's name as done, or frees it. Losing the race means that the name is no longer this entry's. */
export async function leaveName(
  { intents }: Setup,
  owner: string,
  record: EntryRecord,
  isDone: boolean,
): Promise<void> {
  const stored = await intents.get(owner, nameOf(record));
  if (stored && isHolder(stored, record))
    await intents.swap(owner, stored.name, stored, isDone ? { ...stored, state: 'done' } : undefined);
}

const nameOf = ({ intent }: EntryRecord): string => intent?.name ?? '';

const isHolder = (stored: IntentRecord, { intent }: EntryRecord): boolean =>
  stored.key.startsWith(`${intent?.nonce} `);

/** A name that has a real key belongs to direct calls, which never abandon it. */
async function hasHolder({ entries }: Setup, owner: string, stored: IntentRecord): Promise<boolean> {
  const [, id] = stored.key.split(/ (.*)/s);
  if (!id) return true;
  const entry = await entries.get(owner, JSON.parse(id));
  const record = entry && readRecord(entry);
  return !!record && isHolder(stored, record);
}

/** It differs from that of any call with a key, which the server could not tell from this write. */
async function fingerprintOf(request: StoredRequest): Promise<string> {
  const { method, target, template } = request.record;
  return digestText(JSON.stringify(['keyless', method, template ?? [target, await digestBody(request)]]));
}
