import type { IntentRecord, IntentStore, Owners } from '../../stores/store.js';
import { INTENT_VERSION } from '../intents/rules.js';

// A note is a name and a JSON value that outboxes share through their store. Notes have no table of their own,
// which every user would have to migrate to. They are kept beside the intents, under owners that no client can have.

const SESSION = '["outbox","session"]';
const LAST_STARTED = 'last started';
const pausesUnder = (prefix: string): string => `["outbox","pauses",${JSON.stringify(prefix)}]`;

const valueIn = <Value>(note: IntentRecord | undefined): Value | undefined => note && JSON.parse(note.key);

/** Replaces a note's value by what `change` makes of it, where `undefined` is no note. */
async function changeNote<Value>(
  notes: IntentStore,
  owner: string,
  name: string,
  change: (value: Value | undefined) => Value | undefined,
): Promise<void> {
  for (;;) {
    const stored = await notes.get(owner, name);
    const value = change(valueIn(stored));
    if (value === valueIn(stored)) return;
    const [version, key, createdAt] = [INTENT_VERSION, JSON.stringify(value), Date.now()];
    const note = { version, name, key, fingerprint: '', state: 'done', uses: 1, createdAt } as const;
    if (await notes.swap(owner, name, stored, value === undefined ? undefined : note)) return;
  }
}

/** The scope of the outbox that was started last. */
export async function readLastStarted(notes: IntentStore): Promise<string | undefined> {
  return valueIn(await notes.get(SESSION, LAST_STARTED));
}

export function writeLastStarted(notes: IntentStore, scope: string): Promise<void> {
  return changeNote(notes, SESSION, LAST_STARTED, () => scope);
}

/** Until when the server has asked each owner to wait, on the store's clock. Some may be over. */
export async function readPauses(
  notes: IntentStore,
  prefix: string,
  owners: Owners,
): Promise<Map<string, number>> {
  const place = pausesUnder(prefix);
  const found = typeof owners === 'string' ? [await notes.get(place, owners)] : await notes.list(place);
  return new Map(found.flatMap((note) => (note ? [[note.name, Number(note.key)]] : [])));
}

/** It never shortens a pause. */
export function writePause(notes: IntentStore, prefix: string, owner: string, until: number): Promise<void> {
  return changeNote<number>(notes, pausesUnder(prefix), owner, (stored = 0) => Math.max(stored, until));
}

/** Deletes an owner's pause, unless it lasts beyond `endsBy`. */
export function deletePause(
  notes: IntentStore,
  prefix: string,
  owner: string,
  endsBy: number,
): Promise<void> {
  return changeNote<number>(notes, pausesUnder(prefix), owner, (until = 0) =>
    until > endsBy ? until : undefined,
  );
}
