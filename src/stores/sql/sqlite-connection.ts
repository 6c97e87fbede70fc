import { membersOf } from '../../json.js';
import { quietly } from '../../quietly.js';
import type { Row, Statement } from './statement.js';

/** What `node:sqlite`, better-sqlite3, libsql and `bun:sqlite` have in common. */
export interface SqliteDatabase {
  exec(sql: string): unknown;
  prepare(sql: string): SqliteStatement;
}

interface SqliteStatement {
  all(...values: never[]): unknown[];
}

export type Query = (statement: Statement) => Row[];

/** Each takes synchronous work, so nothing else on the connection can come between its statements. */
export interface Connection {
  /** Runs in the application's transaction if one is open. Does its work before it returns, unless the file is busy. */
  join<T>(work: (query: Query) => T): Promise<T>;
  /** Runs and commits in a transaction of its own. If the application has one open, gives `whileOpen()` or waits. */
  transact<T>(work: (query: Query) => T, whileOpen?: () => T): Promise<T>;
}

/** How long to wait for another process's lock, or for the application's own transaction. */
const PATIENCE_MS = 10_000;

// The drivers agree on SQLite's own words, where they differ on codes and on `inTransaction`.
const BUSY = /database (table )?is locked|SQLITE_BUSY/;
const NESTED = /within a transaction/;

const says = (error: unknown, words: RegExp): boolean => words.test(`${membersOf(error).message}`);

/** The database is the application's, so none of its pragmas is changed. */
export function connect(db: SqliteDatabase, schema: string): Connection {
  const prepared = new Map<string, SqliteStatement>();
  let hasSchema = false;

  const query: Query = ({ parts, values }) => {
    const text = parts.join('?');
    const statement = prepared.get(text) ?? db.prepare(text);
    // libsql does not reset a statement that has failed, so only one that worked is kept.
    prepared.delete(text);
    const rows = statement.all(...(values as never[])) as Row[];
    prepared.set(text, statement);
    return rows;
  };

  function commit<T>(work: (query: Query) => T, whileOpen?: () => T): T {
    try {
      // IMMEDIATE takes the write lock now, so the work cannot find the file busy half-way.
      db.exec('BEGIN IMMEDIATE');
    } catch (error) {
      if (whileOpen && says(error, NESTED)) return whileOpen();
      throw error;
    }
    try {
      if (!hasSchema) db.exec(schema);
      const result = work(query);
      db.exec('COMMIT');
      hasSchema = true;
      return result;
    } catch (error) {
      // SQLite has already rolled back after some errors, such as a full disk.
      quietly(() => db.exec('ROLLBACK'));
      throw error;
    }
  }

  function join<T>(work: (query: Query) => T): T {
    if (hasSchema) return work(query);
    return commit(work, () => {
      // `hasSchema` stays false: a rollback would take these tables with it.
      db.exec(schema);
      return work(query);
    });
  }

  return {
    join: (work) => patiently(() => join(work)),
    transact: (work, whileOpen) => patiently(() => commit(work, whileOpen)),
  };
}

/** Waits between tries, where a busy timeout would block the event loop. */
async function patiently<T>(work: () => T): Promise<T> {
  for (let waitedMs = 0; ; ) {
    try {
      return work();
    } catch (cause) {
      if (!says(cause, BUSY) && !says(cause, NESTED)) throw cause;
      if (waitedMs >= PATIENCE_MS) {
        const holder = says(cause, BUSY)
          ? 'another connection kept it locked'
          : 'a transaction stayed open on it';
        throw new Error(`The SQLite database could not be used: ${holder} for ${PATIENCE_MS} ms.`, { cause });
      }
      const pauseMs = 1 + Math.random() * Math.min(2 + waitedMs, 25);
      waitedMs += pauseMs;
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }
}
