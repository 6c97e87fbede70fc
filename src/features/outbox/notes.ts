import type { IntentRecord, IntentStore, Owners } from '../../stores/store.js';
import { INTENT_VERSION } from '../intents/rules.js';

// What outboxes tell each other through their store. Each note is an intent record under an owner that no
// client can have, so every store can keep them as it is.

const SESSION = '["outbox","session"]';
const pausesUnder = (prefix: string): string => `["outbox","pauses",${JSON.stringify(prefix)}]`;

function noteOf(name: string, key: string, createdAt: number): IntentRecord {
  return { version: INTENT_VERSION, name, key, fingerprint: '', state: 'done', uses: 1, createdAt };
}

async function write(
  records: IntentStore,
  owner: string,
  note: IntentRecord,
  replaces: (stored: IntentRecord) => boolean,
): Promise<void> {
  for (;;) {
    const stored = await records.get(owner, note.name);
    if ((stored && !replaces(stored)) || (await records.swap(owner, note.name, stored, note))) return;
  }
}

/** The scope of the outbox that was started last. */
export async function readLastStarted(records: IntentStore): Promise<string | undefined> {
  const note = await records.get(SESSION, 'last started');
  return note && JSON.parse(note.key);
}

export function writeLastStarted(records: IntentStore, scope: string): Promise<void> {
  const note = noteOf('last started', JSON.stringify(scope), Date.now());
  return write(records, SESSION, note, ({ key }) => key !== note.key);
}

/** Until when the server has asked each owner to wait. Times are on the store's clock. */
export async function readPauses(
  records: IntentStore,
  prefix: string,
  owners: Owners,
  now: number,
): Promise<{ owner: string; until: number }[]> {
  const place = pausesUnder(prefix);
  const found = typeof owners === 'string' ? [await records.get(place, owners)] : await records.list(place);
  const pauses = found.flatMap((note) => (note ? { owner: note.name, until: note.createdAt } : []));
  if (pauses.some(({ until }) => until <= now)) await records.prune(place, now, INTENT_VERSION);
  return pauses.filter(({ until }) => until > now);
}

export function writePause(
  records: IntentStore,
  prefix: string,
  owner: string,
  until: number,
): Promise<void> {
  // Its time is when it ends, so that `prune` takes those that are over.
  return write(
    records,
    pausesUnder(prefix),
    noteOf(owner, `${until}`, until),
    ({ createdAt }) => createdAt < until,
  );
}
