import type { IntentRecord, IntentStore, Owners } from '../../stores/store.js';
import { INTENT_VERSION } from '../intents/rules.js';

// A note is a name and a JSON value that outboxes share through their store. A table for notes would need
// a migration. So they are stored as intents, under owners that no client can have.

const SESSION = '["outbox","session"]';
const LAST_STARTED = 'last started';
const pausesUnder = (prefix: string): string => `["outbox","pauses",${JSON.stringify(prefix)}]`;

export interface Note<Value> {
  readonly value: Value;
  readonly createdAt: number;
}

/** The scope that called `start()` last, or the scope that has signed out since. */
export type SignIn = string | { readonly signedOut: string };

function noteOf<Value>(record: IntentRecord | undefined): Note<Value> | undefined {
  return record && { value: JSON.parse(record.key), createdAt: record.createdAt };
}

/** Stores `next` if `replaces` accepts the stored note. `undefined` stands for no note. */
async function replaceNote<Value>(
  notes: IntentStore,
  owner: string,
  name: string,
  next: Note<Value> | undefined,
  replaces: (stored: Note<Value> | undefined) => boolean,
): Promise<void> {
  for (;;) {
    const stored = await notes.get(owner, name);
    if (!replaces(noteOf(stored))) return;
    // `uses` counts the writes, so that a swap also notices a write of the same value.
    const filler = {
      version: INTENT_VERSION,
      fingerprint: '',
      state: 'done',
      uses: (stored?.uses ?? 0) + 1,
    } as const;
    const record = next && { ...filler, name, key: JSON.stringify(next.value), createdAt: next.createdAt };
    if (await notes.swap(owner, name, stored, record)) return;
  }
}

export async function readSignIn(notes: IntentStore): Promise<SignIn | undefined> {
  return noteOf<SignIn>(await notes.get(SESSION, LAST_STARTED))?.value;
}

export function writeSignIn(
  notes: IntentStore,
  next: Note<SignIn>,
  replaces: (stored: Note<SignIn> | undefined) => boolean,
): Promise<void> {
  return replaceNote(notes, SESSION, LAST_STARTED, next, replaces);
}

/** When each owner's pause ends, on the store's clock. Some pauses may be over. */
export async function readPauses(
  notes: IntentStore,
  prefix: string,
  owners: Owners,
): Promise<Map<string, number>> {
  const place = pausesUnder(prefix);
  const found = typeof owners === 'string' ? [await notes.get(place, owners)] : await notes.list(place);
  return new Map(found.flatMap((note) => (note ? [[note.name, Number(note.key)]] : [])));
}

/** Never shortens a pause. */
export function writePause(notes: IntentStore, prefix: string, owner: string, until: number): Promise<void> {
  const note = { value: until, createdAt: Date.now() };
  return replaceNote(notes, pausesUnder(prefix), owner, note, (stored) => !stored || stored.value < until);
}

/** Deletes an owner's pause, unless it ends after `endsBy`. */
export function deletePause(
  notes: IntentStore,
  prefix: string,
  owner: string,
  endsBy: number,
): Promise<void> {
  return replaceNote<number>(
    notes,
    pausesUnder(prefix),
    owner,
    undefined,
    (stored) => !!stored && stored.value <= endsBy,
  );
}
