import { type Bytes, isBlob, readBlob } from '../../base/bytes.js';
import { membersOf } from '../../base/json.js';
import { isDue, passes, summaryOf } from '../records.js';
import type { ClaimRequest, EntryFilter, EntrySummary, Owners, StoredEntry } from '../store.js';
import { resultOf, type Tables } from './connection.js';

export interface Row extends EntrySummary {
  readonly seq: number;
  /** The lock under which it was last claimed. It means nothing once the row has another token. */
  readonly lock?: { readonly name: string; readonly token: string } | undefined;
}

/** The most that `getAll` can be asked for. */
const MAX_COUNT = 2 ** 32 - 1;

/** How many delayed rows are read at a time. */
const CHUNK_SIZE = 500;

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
  return entries.put({ ...row, state: row.reason === null ? 'pending' : 'parked' });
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
  request: Omit<ClaimRequest, 'token' | 'leaseMs'>,
  dueBy: number,
): Promise<Row[]> {
  const { id, untried, oldestFirst, limit } = request;
  if (id !== undefined) {
    const row = await find(tables, 'id', owner, id);
    return row && isDue(row, dueBy) ? [row] : [];
  }
  const [due, range] = [tables.entries.index('due'), dueRange(owner, dueBy)];
  if (!untried) return resultOf(due.getAll(range, Math.min(limit, MAX_COUNT)));
  return scan(due.openCursor(range, oldestFirst ? 'next' : 'prev'), limit, (row) => row.attempts === 0);
}

/** The pending row that has been due longest. */
export async function firstPendingDue({ entries }: Tables, owner: string): Promise<Row | undefined> {
  const cursors = entries.index('due').openCursor(dueRange(owner, Date.now()));
  return (await scan(cursors, 1, (row) => row.reason === null))[0];
}

const dueRange = (owner: string, dueBy: number): IDBKeyRange =>
  IDBKeyRange.bound([owner, -Infinity], [owner, dueBy]);

/** Reads rows one by one, until `limit` of them are wanted. Under one key, it can skip to `afterSeq`. */
async function scan(
  cursors: IDBRequest<IDBCursorWithValue | null>,
  limit: number,
  isWanted: (row: Row) => boolean,
  afterSeq = 0,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (let cursor = await resultOf(cursors); cursor; cursor = await resultOf(cursors)) {
    if (cursor.value.seq > afterSeq && isWanted(cursor.value)) rows.push(cursor.value);
    if (rows.length >= limit) break;
    if (cursor.value.seq < afterSeq) cursor.continuePrimaryKey(cursor.key, afterSeq);
    else cursor.continue();
  }
  return rows;
}

/** The owners that have entries, in order. */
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
  readonly where?: ((row: Row) => boolean) | undefined;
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
  const { filter, where, afterSeq = 0, limit = Infinity } = page;
  const isWanted = where ?? (() => true);
  if (filter === 'delayed' || filter === 'future') {
    const now = Date.now();
    const later = IDBKeyRange.bound([owner, now], [owner, Infinity], true);
    // The index is in the order of due times. Sorting only its keys keeps the rows out of memory.
    const keys = (await resultOf(entries.index('due').getAllKeys(later))) as number[];
    const seqs = keys.filter((seq) => seq > afterSeq).sort((a, b) => a - b);
    const rows: Row[] = [];
    while (seqs.length > 0 && rows.length < limit) {
      const chunk = await Promise.all(
        seqs.splice(0, CHUNK_SIZE).map((seq) => resultOf<Row>(entries.get(seq))),
      );
      rows.push(...chunk.filter((row) => passes(row, filter, now) && isWanted(row)));
    }
    return rows;
  }

  const index = entries.index(filter ? 'state' : 'owner');
  const key = filter ? [owner, filter] : owner;
  // One request is much quicker than a cursor, but it can neither start part-way nor skip a row.
  if (afterSeq === 0 && !where) return resultOf(index.getAll(key, Math.min(limit, MAX_COUNT)));
  return scan(index.openCursor(key), limit, isWanted, afterSeq);
}
