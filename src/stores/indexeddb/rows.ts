import { type Bytes, isBlob, readBlob } from '../../base/bytes.js';
import { membersOf } from '../../base/json.js';
import { isDue, passes, stateOf, summaryOf } from '../records.js';
import type { ClaimRequest, EntryFilter, EntrySummary, Owners, StoredEntry } from '../store.js';
import { resultOf, type Tables } from './connection.js';

export interface Row extends EntrySummary {
  readonly seq: number;
  /** The lock under which it was last claimed. It means nothing once the row has another token. */
  readonly lock?: { readonly name: string; readonly token: string } | undefined;
}

/** The most that `getAll` can be asked for. */
const MAX_COUNT = 2 ** 32 - 1;

/** The earliest row with that id, or in that lane. */
export async function find(
  { entries }: Tables,
  index: 'id' | 'lane',
  owner: string,
  value: string | null,
): Promise<Row | undefined> {
  return value === null ? undefined : resultOf(entries.index(index).get([owner, value]));
}

export function save({ entries }: Tables, row: Omit<Row, 'seq'>): IDBRequest<IDBValidKey> {
  return entries.put({ ...row, state: stateOf(row) });
}

/** A Blob that is stored as its bytes. */
interface CopiedBlob {
  readonly content: Bytes;
  readonly type: string;
}

/** Runs a write that stores `body`. Safari's private windows reject a Blob, so the write then gets its bytes. */
export async function storingBody<T>(
  body: StoredEntry['body'],
  write: (body: StoredEntry['body'] | CopiedBlob) => Promise<T>,
): Promise<T> {
  try {
    return await write(body);
  } catch (error) {
    const { name } = membersOf(membersOf(error).cause);
    if (!isBlob(body) || (name !== 'UnknownError' && name !== 'DataCloneError')) throw error;
    return write({ content: await readBlob(body), type: body.type });
  }
}

/** Chromium keeps a large value in a file, which a disk cleaner may delete. That must not fail the claim. */
export async function withBody({ bodies }: Tables, row: Row): Promise<StoredEntry> {
  const request = bodies.get(row.seq);
  const isLost = (): boolean => request.error?.name === 'NotReadableError';
  request.addEventListener('error', (event) => isLost() && event.preventDefault());
  const body = await resultOf(request).catch((error) => (isLost() ? null : Promise.reject(error)));
  return {
    ...summaryOf(row),
    body: body?.content ? new Blob([body.content], { type: body.type }) : (body ?? null),
  };
}

/**
 * A Blob's bytes are in a file too, and in a private window Chromium makes no copy of the user's own. `fetch`
 * reports a file that has gone or changed as a network error, which would be retried for ever.
 * This must run outside a transaction.
 */
export async function withoutLostBlob<Entry extends StoredEntry>(entry: Entry): Promise<Entry> {
  if (!isBlob(entry.body)) return entry;
  const reader = entry.body.stream().getReader();
  try {
    await reader.read();
    await reader.cancel();
    return entry;
  } catch {
    return { ...entry, body: null };
  }
}

/** The rows that a claim takes. */
export async function choose(
  tables: Tables,
  owner: string,
  request: Pick<ClaimRequest, 'id' | 'untried' | 'limit'>,
  dueBy: number,
): Promise<Row[]> {
  const { id, untried, limit } = request;
  if (id !== undefined) {
    const row = await find(tables, 'id', owner, id);
    return row && isDue(row, dueBy) ? [row] : [];
  }
  const due = tables.entries.index('due');
  const range = IDBKeyRange.bound([owner, -Infinity], [owner, dueBy]);
  if (!untried) return resultOf(due.getAll(range, Math.min(limit, MAX_COUNT)));

  const rows: Row[] = [];
  const cursors = due.openCursor(range, 'prev');
  for (
    let cursor = await resultOf(cursors);
    cursor && rows.length < limit;
    cursor = await resultOf(cursors)
  ) {
    if (cursor.value.attempts === 0) rows.push(cursor.value);
    cursor.continue();
  }
  return rows;
}

/** Those that have entries, in order. */
export async function namesOf({ entries }: Tables, owners: Owners): Promise<string[]> {
  if (typeof owners === 'string') return [owners];
  const names: string[] = [];
  const cursors = entries.index('owner').openKeyCursor(IDBKeyRange.lowerBound(owners.prefix), 'nextunique');
  for (;;) {
    const cursor = await resultOf(cursors);
    if (!cursor || !`${cursor.key}`.startsWith(owners.prefix)) return names;
    names.push(`${cursor.key}`);
    cursor.continue();
  }
}

interface Page {
  readonly filter?: EntryFilter | undefined;
  readonly reason?: string | undefined;
  readonly afterSeq?: number;
  readonly limit?: number;
}

/** In the order added. */
export async function listRows(tables: Tables, owners: Owners, page: Page): Promise<Row[]> {
  // To `getAll`, a count of 0 means all.
  if (page.limit === 0) return [];
  const rows = await Promise.all((await namesOf(tables, owners)).map((owner) => pageOf(tables, owner, page)));
  return rows
    .flat()
    .sort((a, b) => a.seq - b.seq)
    .slice(0, page.limit);
}

async function pageOf({ entries }: Tables, owner: string, page: Page): Promise<Row[]> {
  const {
    reason,
    filter = reason === undefined ? undefined : 'parked',
    afterSeq = 0,
    limit = Infinity,
  } = page;
  const isWanted = (row: Row): boolean =>
    row.seq > afterSeq && (reason === undefined || row.reason === reason);
  if (filter === 'delayed' || filter === 'future') {
    const now = Date.now();
    const later = IDBKeyRange.bound([owner, now], [owner, Infinity], true);
    const delayed = await resultOf<Row[]>(entries.index('due').getAll(later));
    return delayed.filter((row) => isWanted(row) && passes(row, filter, now));
  }

  const index = entries.index(filter ? 'state' : 'owner');
  const key = filter ? [owner, filter] : owner;
  // One request is much quicker than a cursor, but it can neither start part-way nor pass over a row.
  if (afterSeq === 0 && reason === undefined) return resultOf(index.getAll(key, Math.min(limit, MAX_COUNT)));

  const rows: Row[] = [];
  const cursors = index.openCursor(key);
  for (let cursor = await resultOf(cursors); cursor; cursor = await resultOf(cursors)) {
    if (isWanted(cursor.value)) rows.push(cursor.value);
    if (rows.length >= limit) break;
    if (cursor.value.seq < afterSeq) cursor.continuePrimaryKey(key, afterSeq);
    else cursor.continue();
  }
  return rows;
}
