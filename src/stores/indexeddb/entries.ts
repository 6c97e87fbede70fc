import { randomId } from '../../base/ids.js';
import { batched } from '../batch.js';
import {
  afterAdd,
  afterChange,
  afterClaim,
  asAdded,
  countsOf,
  earliest,
  refuseTransaction,
  seqOf,
  summaryOf,
} from '../records.js';
import type { Claim, ClaimRequest, DueEntry, EntryStore, Owners } from '../store.js';
import { resultOf, type Tables, type Transact } from './connection.js';
import {
  choose,
  find,
  firstPendingDue,
  listRows,
  namesOf,
  type Row,
  save,
  storingBody,
  withBody,
  withoutLostBlob,
} from './rows.js';
import { heldLocks, TabLock } from './tab-lock.js';

type Work<T> = (tables: Tables) => Promise<T>;

/** How often claims look for the entries of tabs that have closed. */
const TAKE_OVER_MS = 1000;

export function indexedDbEntries(transact: Transact): EntryStore {
  const lock = new TabLock();
  const claimOn = (owner: string, id: string, token: string | undefined): string =>
    JSON.stringify([owner, id, token]);
  const takeOvers = new Map<string, { at: number; done: Promise<void> }>();

  /** Work that writes no body shares a commit, which is most of its cost. */
  const together = batched((works: Work<unknown>[]) =>
    transact('readwrite', async (tables) => {
      const results = [];
      for (const work of works) results.push(await work(tables));
      return results;
    }),
  ) as <T>(work: Work<T>) => Promise<T>;

  /** Runs `work` on an entry if it still has `token`. */
  const ifHeld =
    (owner: string, id: string, token: string | undefined, work: (tables: Tables, row: Row) => unknown) =>
    async (tables: Tables): Promise<boolean> => {
      const row = await find(tables, 'id', owner, id);
      if (!row || (token !== undefined && row.token !== token)) return false;
      await work(tables, row);
      return true;
    };

  /** Claims that come close together share one search for abandoned entries, and so keep their order. */
  async function takeOver(owners: Owners): Promise<void> {
    if (!globalThis.navigator?.locks) return;
    const key = JSON.stringify(owners);
    const last = takeOvers.get(key);
    if (!last || Math.abs(Date.now() - last.at) >= TAKE_OVER_MS)
      takeOvers.set(key, { at: Date.now(), done: freeAbandoned(owners) });
    await takeOvers.get(key)?.done;
  }

  /** Makes the entries due again that a tab had claimed when it closed. */
  async function freeAbandoned(owners: Owners): Promise<void> {
    // The rows come first: a claim that is made after the locks were read would look abandoned.
    const page = { filter: 'delayed', where: (row: Row) => row.lock?.token === row.token } as const;
    const claimed = await transact('readonly', (tables) => listRows(tables, owners, page));
    const held = claimed.length > 0 && (await heldLocks());
    const abandoned = claimed.filter((row) => held && !held.has(row.lock?.name));
    const makeDue = (tables: Tables, row: Row) => save(tables, { ...row, dueAt: row.addedAt });
    await Promise.all(abandoned.map(({ owner, id, token }) => together(ifHeld(owner, id, token, makeDue))));
  }

  async function take(tables: Tables, owner: string, request: ClaimRequest, name?: string): Promise<Claim> {
    const now = Date.now();
    const rows = await choose(tables, owner, request, request.dueBy ?? now);
    const under = name ? { name, token: request.token } : undefined;
    for (const row of rows) save(tables, { ...row, ...afterClaim(row, request, now), lock: under });
    return { entries: (await Promise.all(rows.map((row) => withBody(tables, row)))) as DueEntry[], now };
  }

  return {
    keepsBlobs: true,
    async add(owner, pending, transaction) {
      refuseTransaction(transaction);
      const entry = await pending;
      return storingBody(entry.body, (body) =>
        transact('readwrite', async (tables) => {
          const holder = await find(tables, 'id', owner, entry.id);
          if (holder) return asAdded(await withBody(tables, holder));
          const ahead = await find(tables, 'lane', owner, entry.lane);
          const seq = await resultOf(save(tables, afterAdd(owner, entry, !ahead, Date.now())));
          if (body) tables.bodies.put(body, seq);
          return undefined;
        }),
      );
    },
    async claim(owner, request) {
      await takeOver(owner);
      const claiming = randomId();
      try {
        const name = await lock.hold(claiming);
        const claim = await together((tables) => take(tables, owner, request, name));
        for (const { id } of claim.entries) void lock.hold(claimOn(owner, id, request.token));
        return { ...claim, entries: await Promise.all(claim.entries.map(withoutLostBlob)) };
      } finally {
        lock.release(claiming);
      }
    },
    async dueOwners({ prefix, after, limit, dueBy = Date.now() }) {
      await takeOver({ prefix });
      return transact('readonly', async (tables) => {
        const due: string[] = [];
        for (const owner of await namesOf(tables, { prefix })) {
          if (owner <= after || due.length === limit) continue;
          if ((await choose(tables, owner, { limit: 1 }, dueBy)).length > 0) due.push(owner);
        }
        return due;
      });
    },
    renew: (owner, id, token, leaseMs) =>
      together(
        ifHeld(owner, id, token, (tables, row) => save(tables, { ...row, dueAt: Date.now() + leaseMs })),
      ),
    update(owner, id, token, change) {
      const work = (body?: unknown) =>
        ifHeld(owner, id, token, async (tables, row) => {
          const front = (await find(tables, 'lane', owner, row.lane)) ?? row;
          save(tables, { ...row, ...afterChange(change, front.seq === row.seq, Date.now()) });
          if (body) tables.bodies.put(body, row.seq);
        });
      const updating = change.body
        ? storingBody(change.body, (body) => transact('readwrite', work(body)))
        : together(work());
      return updating.finally(() => {
        if (change.token !== token) lock.release(claimOn(owner, id, token));
      });
    },
    remove: (owner, id, token) =>
      together(
        ifHeld(owner, id, token, async (tables, row) => {
          tables.entries.delete(row.seq);
          tables.bodies.delete(row.seq);
          const first = await find(tables, 'lane', owner, row.lane);
          if (first && first.seq > row.seq) save(tables, { ...first, dueAt: first.addedAt });
        }),
      ).finally(() => lock.release(claimOn(owner, id, token))),
    async get(owner, id) {
      const entry = await transact('readonly', async (tables) => {
        const row = await find(tables, 'id', owner, id);
        return row && withBody(tables, row);
      });
      return entry && withoutLostBlob(entry);
    },
    async list(owners, filter, limit, { reason, after } = {}) {
      const where = reason === undefined ? undefined : (row: Row) => row.reason === reason;
      const page = { filter: filter ?? (where && 'parked'), where, limit, afterSeq: seqOf(after) };
      const rows = await transact('readonly', (tables) => listRows(tables, owners, page));
      return rows.map((row) => ({ ...summaryOf(row), cursor: `${row.seq}` }));
    },
    count: (owners) =>
      transact('readonly', async (tables) => {
        const groups: [string | null, number][] = [];
        const dueTimes = [];
        for (const owner of await namesOf(tables, owners)) {
          groups.push([null, await resultOf(tables.entries.index('state').count([owner, 'pending']))]);
          dueTimes.push((await firstPendingDue(tables, owner))?.dueAt);
        }
        for (const { reason } of await listRows(tables, owners, { filter: 'parked' }))
          groups.push([reason, 1]);
        const [oldest] = await listRows(tables, owners, { limit: 1 });
        return { ...countsOf(groups), oldestAddedAt: oldest?.addedAt, oldestDueAt: earliest(dueTimes) };
      }),
    now: async () => Date.now(),
  };
}
