import { asAdded, comesDue, countsOf, seqOf } from '../records.js';
import type {
  ClaimRequest,
  DueOwnersRequest,
  EntryChange,
  EntryStore,
  EntrySummary,
  NewEntry,
  StoredEntry,
} from '../store.js';
import {
  type Database,
  decodeName,
  encodeName,
  ownedBy,
  type Row,
  type Statement,
  sql,
} from './statement.js';

export const SUMMARY_COLUMNS = sql`owner, id, lane, record, token, reason, attempts, doubt_at, added_at, due_at`;

/** Each is one word, so that no ORM's mapping of snake case can rename it. */
export const ADDED_COLUMNS = sql`id, lane, record, body, token`;

const STAMPED_AT = sql`CASE WHEN doubt_at > added_at THEN doubt_at ELSE added_at END`;

/**
 * The part of the outbox table that SQLite and Postgres share. In both, a trigger makes the next entry
 * of a lane due when the one ahead is deleted. `now` returns the store's clock as SQL, and `isBehind` holds
 * for a row that waits behind another in its lane.
 */
export function sqlEntries(
  { read, write }: Database,
  now: () => Statement,
  isBehind: Statement,
): Omit<EntryStore, 'add' | 'claim' | 'dueOwners'> {
  const changed = async (statement: Statement): Promise<boolean> =>
    (await write(sql`${statement} RETURNING 1`)).length > 0;
  const dueAfter = ({ delayUntil, delayMs }: EntryChange): Statement =>
    delayUntil === undefined
      ? sql`${now()} + ${Math.ceil(delayMs)}`
      : sql`CAST(${Math.ceil(delayUntil)} AS bigint)`;

  return {
    renew: (owner, id, token, leaseMs) =>
      changed(
        sql`UPDATE surefetch_outbox SET due_at = ${now()} + ${leaseMs} WHERE ${match(owner, id, token)}`,
      ),
    update: (owner, id, token, change) =>
      changed(sql`
        UPDATE surefetch_outbox
        SET record = ${change.record}, token = ${change.token}, reason = ${change.reason},
          attempts = ${change.attempts}, doubt_at = ${change.doubtAt},
          due_at = ${comesDue(change) ? sql`CASE WHEN NOT ${isBehind} THEN ${dueAfter(change)} END` : null}
          ${change.body ? sql`, body = ${change.body}` : sql``}
        WHERE ${match(owner, id, token)}`),
    remove: (owner, id, token) => changed(sql`DELETE FROM surefetch_outbox WHERE ${match(owner, id, token)}`),
    async get(owner, id) {
      const [row] = await read(
        sql`SELECT ${SUMMARY_COLUMNS}, body FROM surefetch_outbox WHERE ${match(owner, id)}`,
      );
      return row && entryOf(row);
    },
    async list(owners, filter, limit, { reason, after, tokenPrefix = '' } = {}) {
      const conditions = {
        pending: sql`reason IS NULL`,
        parked: sql`reason IS NOT NULL`,
        delayed: sql`due_at > ${now()}`,
        future: sql`due_at > ${now()} AND ${STAMPED_AT} > ${now()} AND due_at >= ${STAMPED_AT}`,
      };
      const rows = await read(sql`
        SELECT seq, ${SUMMARY_COLUMNS} FROM surefetch_outbox
        WHERE ${ownedBy(owners)} AND seq > ${seqOf(after)} AND ${filter ? conditions[filter] : sql`true`}
          AND ${reason === undefined ? sql`true` : sql`reason = ${reason}`}
          AND substr(token, 1, ${tokenPrefix.length}) = ${tokenPrefix}
        ORDER BY seq LIMIT ${Math.min(limit, Number.MAX_SAFE_INTEGER)}`);
      return rows.map((row) => Object.assign(summaryOf(row), { cursor: `${row.seq}` }));
    },
    async count(owners) {
      const rows = await read(sql`
        SELECT reason, count(*) AS total, min(added_at) AS oldest, min(CASE WHEN due_at <= ${now()} THEN due_at END) AS due
        FROM surefetch_outbox WHERE ${ownedBy(owners)} GROUP BY reason ORDER BY oldest`);
      return {
        ...countsOf(rows.map((row) => [reasonOf(row), Number(row.total)])),
        oldestAddedAt: rows[0] && Number(rows[0].oldest),
        oldestDueAt: timeOf(rows.find(({ reason }) => reason === null)?.due ?? null) ?? undefined,
      };
    },
    async now() {
      const [row] = await read(sql`SELECT ${now()} AS now`);
      return Number(row?.now);
    },
  };
}

export function match(owner: string, id: string, token?: string): Statement {
  return sql`owner = ${owner} AND id = ${encodeName(id)} ${token === undefined ? sql`` : sql`AND token = ${token}`}`;
}

/** Which of an owner's rows a claim takes, and in what order. */
export function claimChoice(
  { id, untried, oldestFirst }: Partial<ClaimRequest>,
  dueBy: Statement,
): Statement {
  // `coalesce` keeps the search for one id off the index of due times.
  if (id !== undefined) return sql`id = ${encodeName(id)} AND coalesce(due_at <= ${dueBy}, false)`;
  const order = untried && !oldestFirst ? sql`due_at DESC, seq DESC` : sql`due_at, seq`;
  return sql`due_at <= ${dueBy} ${untried ? sql`AND attempts = 0` : sql``} ORDER BY ${order}`;
}

/** What a claim sets. */
export function claimChanges(token: Statement, leaseMs: Statement, now: Statement): Statement {
  return sql`
    token = ${token}, due_at = ${now} + ${leaseMs},
    attempts = CASE WHEN reason IS NULL THEN attempts + 1 ELSE attempts END,
    doubt_at = CASE WHEN reason IS NULL THEN coalesce(doubt_at, ${now}) ELSE doubt_at END`;
}

/** Up to this many due entries are read one by one. */
const FEW = sql`100`;

/**
 * If few entries are due, the query returns their owners, however many other owners have entries for later.
 * If many are due, it jumps from owner to owner in the index, and skips each one's backlog. `hint` follows
 * the table wherever it must be read in index order.
 */
export function dueOwnersQuery(
  { prefix, after, limit, dueBy }: DueOwnersRequest,
  now: Statement,
  hint = sql``,
): Statement {
  const isOurs = ownedBy({ prefix });
  return sql`
    WITH RECURSIVE firsts AS (
      SELECT owner FROM surefetch_outbox ${hint} WHERE due_at + 0 IS NOT NULL AND due_at + 0 <= ${dueBy ?? now}
      ORDER BY due_at + 0 LIMIT ${FEW}
    ), steps (owner, found) AS (
      SELECT CAST(${after} AS text), 0 WHERE (SELECT count(*) FROM firsts) = ${FEW}
      UNION ALL
      SELECT
        (SELECT next.owner FROM surefetch_outbox next ${hint}
          WHERE next.owner > steps.owner AND next.due_at <= ${dueBy ?? now} ORDER BY next.owner LIMIT 1),
        found + CASE WHEN ${isOurs} THEN 1 ELSE 0 END
      FROM steps WHERE owner IS NOT NULL AND found <= ${limit}
    )
    SELECT DISTINCT owner FROM (
      SELECT owner FROM steps UNION ALL SELECT owner FROM firsts WHERE (SELECT count(*) FROM firsts) < ${FEW}
    ) owners
    WHERE owner > ${after} AND ${isOurs} ORDER BY owner LIMIT ${limit}`;
}

const timeOf = (column: unknown): number | null => (column === null ? null : Number(column));
const reasonOf = ({ reason }: Row): string | null => (reason === null ? null : String(reason));

function summaryOf(row: Row): EntrySummary {
  return {
    id: decodeName(row.id),
    lane: row.lane === null ? null : decodeName(row.lane),
    record: String(row.record),
    token: String(row.token),
    owner: String(row.owner),
    reason: reasonOf(row),
    attempts: Number(row.attempts),
    doubtAt: timeOf(row.doubt_at),
    addedAt: Number(row.added_at),
    dueAt: timeOf(row.due_at),
  };
}

/** Drivers return a blob as a Uint8Array, a Buffer or an ArrayBuffer. The constructor takes all three. */
function bodyOf({ body }: Row): NewEntry['body'] {
  if (typeof body === 'string')
    throw new Error(
      "The database returned an entry's body as text. Leave the driver's parser for binary columns as it is.",
    );
  return body === null ? null : new Uint8Array(body as ArrayBuffer);
}

export function addedEntryOf(row: Row): NewEntry {
  return asAdded(entryOf(row));
}

export function entryOf(row: Row): StoredEntry {
  return Object.assign(summaryOf(row), { body: bodyOf(row) });
}
