import { refuse } from '../../base/checks.js';
import { isPromise } from '../../base/promises.js';
import { batched } from '../batch.js';
import type { Claim, ClaimRequest, DueEntry, NewEntry, Store } from '../store.js';
import {
  ADDED_COLUMNS,
  addedEntryOf,
  claimChanges,
  claimChoice,
  dueOwnersQuery,
  entryOf,
  match,
  SUMMARY_COLUMNS,
  sqlEntries,
} from './entries.js';
import { sqlIntents } from './intents.js';
import { type Connection, connect, type Query, type Work } from './sqlite-connection.js';
import { driverOf, type SqliteDatabase } from './sqlite-driver.js';
import { SCHEMA } from './sqlite-schema.js';
import { type Database, encodeName, type Statement, sql } from './statement.js';

const now = (): Statement => sql`${Date.now()}`;

const IS_BEHIND = sql`EXISTS (
  SELECT 1 FROM surefetch_outbox ahead
  WHERE ahead.owner = surefetch_outbox.owner AND ahead.lane = surefetch_outbox.lane AND ahead.seq < surefetch_outbox.seq)`;

/**
 * A store in an open `node:sqlite`, better-sqlite3, libsql, `bun:sqlite` or expo-sqlite database. It creates
 * its tables on first use, and several processes may share the file.
 * @throws TypeError if `db` is closed, asynchronous or no database.
 */
export function sqliteStore(db: SqliteDatabase): Store {
  const connection = connect(driverOf(db), SCHEMA);
  const database: Database = {
    read: connection.read,
    write: (statement) => connection.transact((query) => query(statement)),
  };
  const claim = batched((claims: OwnerClaim[]) => claimAll(connection, claims));
  return {
    intents: sqlIntents(database),
    entries: {
      ...sqlEntries(database, now, IS_BEHIND),
      async add(owner, entry, transaction) {
        if (transaction !== undefined && transaction !== db)
          refuse('transaction must be the database that sqliteStore was given.');
        const work = isPromise(entry) ? entry.then((it) => insert(owner, it)) : insert(owner, entry);
        if (transaction) return connection.enlist(work);
        // A transaction that happens to be open is somebody else's, and its rollback would lose the entry.
        return connection.transact(isPromise(work) ? await work : work);
      },
      async claim(owner, request) {
        const idle = { entries: [], now: Date.now() };
        // A read first, so that an idle outbox never takes the write lock.
        const due = await connection.read(sql`SELECT 1 ${dueRows({ owner, request }, idle.now)}`);
        return due.length === 0 ? idle : claim({ owner, request });
      },
      async dueOwners(request) {
        const rows = await connection.read(dueOwnersQuery(request, now()));
        return rows.map(({ owner }) => String(owner));
      },
    },
  };
}

let lastTick = 0;

/**
 * SQLite would give a new row the number of the last one that was deleted, and a cursor would then skip it.
 * So the numbers also keep up with the clock, in microseconds.
 */
function nextSeq(): Statement {
  lastTick = Math.max(lastTick + 1, Date.now() * 1000);
  return sql`max(CAST(${lastTick} AS integer), (SELECT coalesce(max(seq), 0) + 1 FROM surefetch_outbox))`;
}

function insert(owner: string, entry: NewEntry): Work<NewEntry | undefined> {
  const lane = encodeName(entry.lane);
  return (query) => {
    const [holder] = query(
      sql`SELECT ${ADDED_COLUMNS} FROM surefetch_outbox WHERE ${match(owner, entry.id)}`,
    );
    if (holder) return addedEntryOf(holder);
    const at = Date.now();
    const dueAt = Math.max(at, Math.ceil(entry.notBefore ?? at));
    query(sql`
      INSERT INTO surefetch_outbox (seq, owner, id, lane, token, record, body, added_at, due_at)
      VALUES (${nextSeq()}, ${owner}, ${encodeName(entry.id)}, ${lane}, ${entry.token}, ${entry.record}, ${entry.body}, ${at},
        CASE WHEN NOT EXISTS (SELECT 1 FROM surefetch_outbox WHERE owner = ${owner} AND lane = ${lane}) THEN ${dueAt} END)
      RETURNING 1`);
    return undefined;
  };
}

interface OwnerClaim {
  readonly owner: string;
  readonly request: ClaimRequest;
}

function dueRows({ owner, request }: OwnerClaim, at: number): Statement {
  const choice = claimChoice(request, sql`${request.dueBy ?? at}`);
  return sql`FROM surefetch_outbox WHERE owner = ${owner} AND ${choice} LIMIT ${request.limit}`;
}

function claimAll(connection: Connection, claims: OwnerClaim[]): Promise<Claim[]> {
  return connection.transact(
    (query) => claims.map((claim) => take(query, claim)),
    // Inside the application's transaction we would see entries that it may yet roll back.
    () => claims.map(() => ({ entries: [], now: Date.now() })),
  );
}

function take(query: Query, claim: OwnerClaim): Claim {
  const at = Date.now();
  const { token, leaseMs } = claim.request;
  const rows = query(sql`SELECT ${SUMMARY_COLUMNS}, body ${dueRows(claim, at)}`);
  query(sql`
    UPDATE surefetch_outbox SET ${claimChanges(sql`${token}`, sql`${leaseMs}`, sql`${at}`)}
    WHERE seq IN (SELECT seq ${dueRows(claim, at)}) RETURNING 1`);
  return { entries: rows.map(entryOf) as DueEntry[], now: at };
}
