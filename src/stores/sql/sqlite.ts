import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import type { Claim, ClaimRequest, NewEntry, Store } from '../store.js';
import { claimChanges, dueEntryOf, SUMMARY_COLUMNS, sqlEntries } from './entries.js';
import { sqlIntents } from './intents.js';
import { type Connection, connect, type SqliteDatabase } from './sqlite-connection.js';
import { type Database, encodeName, type Statement, sql } from './statement.js';

const SCHEMA = `
CREATE TABLE IF NOT EXISTS surefetch_intents (
  owner TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  key TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  state TEXT NOT NULL,
  uses INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (owner, name)
);
CREATE TABLE IF NOT EXISTS surefetch_outbox (
  seq INTEGER PRIMARY KEY,
  owner TEXT NOT NULL,
  id TEXT NOT NULL,
  lane TEXT,
  token TEXT NOT NULL,
  reason TEXT,
  attempts INTEGER NOT NULL DEFAULT 0,
  doubt_at INTEGER,
  added_at INTEGER NOT NULL,
  due_at INTEGER,
  record TEXT NOT NULL,
  body BLOB,
  UNIQUE (owner, id)
);
CREATE INDEX IF NOT EXISTS surefetch_outbox_owner ON surefetch_outbox (owner);
CREATE INDEX IF NOT EXISTS surefetch_outbox_due ON surefetch_outbox (owner, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS surefetch_outbox_lane ON surefetch_outbox (owner, lane) WHERE lane IS NOT NULL;
CREATE INDEX IF NOT EXISTS surefetch_outbox_parked ON surefetch_outbox (owner) WHERE reason IS NOT NULL;
CREATE TRIGGER IF NOT EXISTS surefetch_outbox_advance AFTER DELETE ON surefetch_outbox
WHEN old.lane IS NOT NULL
BEGIN
  UPDATE surefetch_outbox SET due_at = added_at
  WHERE seq = (SELECT min(seq) FROM surefetch_outbox WHERE owner = old.owner AND lane = old.lane) AND seq > old.seq;
END;`;

/**
 * A store in an open `node:sqlite`, better-sqlite3, libsql or `bun:sqlite` database. It makes its tables
 * on first use, and several processes may share the file.
 * @throws TypeError if `db` is not a database.
 */
export function sqliteStore(db: SqliteDatabase): Store {
  if (typeof membersOf(db).prepare !== 'function') refuse('sqliteStore needs an open SQLite database.');
  const connection = connect(db, SCHEMA);
  const database: Database = {
    read: connection.read,
    write: (statement) => connection.transact((query) => query(statement)),
  };
  return {
    intents: sqlIntents(database),
    entries: {
      ...sqlEntries(database, () => sql`${Date.now()}`),
      async add(owner, entry, transaction = db) {
        if (transaction !== db) refuse('transaction must be the database that sqliteStore was given.');
        await connection.enlist(
          entry instanceof Promise ? entry.then((ready) => insert(owner, ready)) : insert(owner, entry),
        );
      },
      claim: (owner, request) => claim(connection, owner, request),
    },
  };
}

function insert(owner: string, entry: NewEntry): Statement {
  const now = Date.now();
  const lane = encodeName(entry.lane);
  return sql`
    INSERT INTO surefetch_outbox (owner, id, lane, token, record, body, added_at, due_at)
    VALUES (${owner}, ${encodeName(entry.id)}, ${lane}, ${entry.token}, ${entry.record}, ${entry.body}, ${now},
      CASE WHEN NOT EXISTS (SELECT 1 FROM surefetch_outbox WHERE owner = ${owner} AND lane = ${lane}) THEN ${now} END)
    ON CONFLICT DO NOTHING RETURNING 1`;
}

async function claim(connection: Connection, owner: string, request: ClaimRequest): Promise<Claim> {
  const due = (now: number): Statement => sql`
    FROM surefetch_outbox WHERE owner = ${owner} AND due_at <= ${request.dueBy ?? now}
    ORDER BY due_at, seq LIMIT ${request.limit}`;
  const idle = { entries: [], now: Date.now() };
  // A read first, so that an idle outbox never takes the write lock.
  if ((await connection.read(sql`SELECT 1 ${due(idle.now)}`)).length === 0) return idle;

  return connection.transact<Claim>(
    (query) => {
      const now = Date.now();
      const rows = query(sql`SELECT ${SUMMARY_COLUMNS}, body, due_at ${due(now)}`);
      query(
        sql`UPDATE surefetch_outbox SET ${claimChanges(request, sql`${now}`)} WHERE seq IN (SELECT seq ${due(now)}) RETURNING 1`,
      );
      return { entries: rows.map(dueEntryOf), now };
    },
    // Inside the application's transaction we would see entries that it may yet roll back.
    () => idle,
  );
}
