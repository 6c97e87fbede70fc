import {
  afterAdd,
  afterChange,
  afterClaim,
  type QueuedEntry,
  refuseTransaction,
  stateOf,
  summaryOf,
} from '../records.js';
import type { EntryStore, StoredEntry } from '../store.js';
import { resultOf, type Tables, type Transact } from './connection.js';

interface Row extends QueuedEntry {
  readonly seq: number;
  readonly owner: string;
}

/** The most that `getAll` can be asked for. */
const MAX_COUNT = 2 ** 32 - 1;

export function indexedDbEntries(transact: Transact): EntryStore {
  /** Runs `work` on an entry if it still has `token`. */
  const ifHeld = (
    owner: string,
    id: string,
    token: string | undefined,
    work: (tables: Tables, row: Row) => unknown,
  ) =>
    transact('readwrite', async (tables) => {
      const row = await find(tables, 'id', owner, id);
      if (!row || (token !== undefined && row.token !== token)) return false;
      await work(tables, row);
      return true;
    });

  return {
    async add(owner, pending, transaction) {
      refuseTransaction(transaction);
      const entry = await pending;
      await transact('readwrite', async (tables) => {
        if (await find(tables, 'id', owner, entry.id)) return;
        const ahead = await find(tables, 'lane', owner, entry.lane);
        const seq = await resultOf(save(tables, { ...afterAdd(entry, !ahead, Date.now()), owner }));
        if (entry.body) tables.bodies.put(entry.body, seq);
      });
    },
    claim: (owner, request) =>
      transact('readwrite', async (tables) => {
        const now = Date.now();
        const due = IDBKeyRange.bound([owner, -Infinity], [owner, request.dueBy ?? now]);
        const rows: (Row & { dueAt: number })[] = await resultOf(
          tables.entries.index('due').getAll(due, Math.min(request.limit, MAX_COUNT)),
        );
        for (const row of rows) save(tables, { ...row, ...afterClaim(row, request, now) });
        const entries = rows.map(async (row) => ({ ...(await withBody(tables, row)), dueAt: row.dueAt }));
        return { entries: await Promise.all(entries), now };
      }),
    renew: (owner, id, token, leaseMs) =>
      ifHeld(owner, id, token, (tables, row) => save(tables, { ...row, dueAt: Date.now() + leaseMs })),
    update: (owner, id, token, change) =>
      ifHeld(owner, id, token, (tables, row) => {
        save(tables, { ...row, ...afterChange(change, Date.now()) });
        if (change.body) tables.bodies.put(change.body, row.seq);
      }),
    remove: (owner, id, token) =>
      ifHeld(owner, id, token, async (tables, row) => {
        tables.entries.delete(row.seq);
        tables.bodies.delete(row.seq);
        const first = await find(tables, 'lane', owner, row.lane);
        if (first && first.seq > row.seq) save(tables, { ...first, dueAt: first.addedAt });
      }),
    get: (owner, id) =>
      transact('readonly', async (tables) => {
        const row = await find(tables, 'id', owner, id);
        return row && withBody(tables, row);
      }),
    list: (owner, state, limit) =>
      transact('readonly', async ({ entries }) => {
        // To `getAll`, a count of 0 means all.
        if (limit === 0) return [];
        const index = entries.index(state ? 'state' : 'owner');
        const rows: Row[] = await resultOf(
          index.getAll(state ? [owner, state] : owner, Math.min(limit, MAX_COUNT)),
        );
        return rows.map(summaryOf);
      }),
    count: (owner) =>
      transact('readonly', async ({ entries }) => ({
        pending: await resultOf(entries.index('state').count([owner, 'pending'])),
        parked: await resultOf(entries.index('state').count([owner, 'parked'])),
      })),
    now: async () => Date.now(),
  };
}

/** The earliest row with that id, or in that lane. */
async function find(
  { entries }: Tables,
  index: 'id' | 'lane',
  owner: string,
  value: string | null,
): Promise<Row | undefined> {
  return value === null ? undefined : resultOf(entries.index(index).get([owner, value]));
}

function save({ entries }: Tables, row: Omit<Row, 'seq'>): IDBRequest<IDBValidKey> {
  return entries.put({ ...row, state: stateOf(row) });
}

/** Chromium keeps a large value in a file, which a disk cleaner may delete. That must not fail the claim. */
async function withBody({ bodies }: Tables, row: Row): Promise<StoredEntry> {
  const request = bodies.get(row.seq);
  const isLost = (): boolean => request.error?.name === 'NotReadableError';
  request.addEventListener('error', (event) => isLost() && event.preventDefault());
  const body = await resultOf(request).catch((error) => (isLost() ? null : Promise.reject(error)));
  return { ...summaryOf(row), body: body ?? null };
}
