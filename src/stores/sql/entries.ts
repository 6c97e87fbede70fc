import type { ClaimRequest, DueEntry, EntryStore, EntrySummary, StoredEntry } from '../store.js';
import { type Database, decodeName, encodeName, type Row, type Statement, sql } from './statement.js';

export const SUMMARY_COLUMNS = sql`id, lane, record, token, reason, attempts, doubt_at`;

/**
 * The part of the outbox table that SQLite and Postgres share. In both, a trigger makes the next entry
 * of a lane due when the one ahead is deleted. `now` gives the store's clock as SQL.
 */
export function sqlEntries(
  { read, write }: Database,
  now: () => Statement,
): Omit<EntryStore, 'add' | 'claim'> {
  const changed = async (statement: Statement): Promise<boolean> =>
    (await write(sql`${statement} RETURNING 1`)).length > 0;
  const match = (owner: string, id: string, token?: string): Statement =>
    sql`owner = ${owner} AND id = ${encodeName(id)} ${token === undefined ? sql`` : sql`AND token = ${token}`}`;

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
          due_at = ${change.reason === null ? sql`${now()} + ${change.delayMs}` : null}
          ${change.body ? sql`, body = ${change.body}` : sql``}
        WHERE ${match(owner, id, token)}`),
    remove: (owner, id, token) => changed(sql`DELETE FROM surefetch_outbox WHERE ${match(owner, id, token)}`),
    async get(owner, id) {
      const [row] = await read(
        sql`SELECT ${SUMMARY_COLUMNS}, body FROM surefetch_outbox WHERE ${match(owner, id)}`,
      );
      return row && entryOf(row);
    },
    async list(owner, state, limit) {
      const filter = { pending: sql`AND reason IS NULL`, parked: sql`AND reason IS NOT NULL`, all: sql`` };
      const rows = await read(sql`
        SELECT ${SUMMARY_COLUMNS} FROM surefetch_outbox WHERE owner = ${owner} ${filter[state ?? 'all']}
        ORDER BY seq LIMIT ${Math.min(limit, Number.MAX_SAFE_INTEGER)}`);
      return rows.map(summaryOf);
    },
    async count(owner) {
      const [row] = await read(sql`
        SELECT (SELECT count(*) FROM surefetch_outbox WHERE owner = ${owner}) AS total,
          (SELECT count(*) FROM surefetch_outbox WHERE owner = ${owner} AND reason IS NOT NULL) AS parked`);
      return { pending: Number(row?.total) - Number(row?.parked), parked: Number(row?.parked) };
    },
    async now() {
      const [row] = await read(sql`SELECT ${now()} AS now`);
      return Number(row?.now);
    },
  };
}

/** What a claim sets. */
export function claimChanges({ token, leaseMs }: ClaimRequest, now: Statement): Statement {
  return sql`token = ${token}, attempts = attempts + 1, doubt_at = coalesce(doubt_at, ${now}), due_at = ${now} + ${leaseMs}`;
}

function summaryOf(row: Row): EntrySummary {
  return {
    id: decodeName(row.id),
    lane: row.lane === null ? null : decodeName(row.lane),
    record: String(row.record),
    token: String(row.token),
    reason: row.reason === null ? null : String(row.reason),
    attempts: Number(row.attempts),
    doubtAt: row.doubt_at === null ? null : Number(row.doubt_at),
  };
}

function entryOf(row: Row): StoredEntry {
  // Drivers give a blob as a Uint8Array, a Buffer or an ArrayBuffer. The constructor takes all three.
  return { ...summaryOf(row), body: row.body === null ? null : new Uint8Array(row.body as ArrayBuffer) };
}

export function dueEntryOf(row: Row): DueEntry {
  return { ...entryOf(row), dueAt: Number(row.due_at) };
}
