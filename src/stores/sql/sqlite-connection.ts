import { randomId } from '../../base/ids.js';
import { isPromise } from '../../base/promises.js';
import { quietly } from '../../base/quietly.js';
import { BUSY, type Driver, NESTED, says } from './sqlite-driver.js';
import { endedTooSoon, type Row, type Statement, sql } from './statement.js';

export type Query = (statement: Statement) => Row[];

export type Work<T> = (query: Query) => T;

export interface Connection {
  /** Sees what the application's open transaction has written, too. */
  read(statement: Statement): Promise<Row[]>;
  /**
   * Runs and commits in a transaction of its own. If the application has one open, it waits. With `whileOpen`, it
   * waits only briefly, and then returns that function's result. The work is synchronous, so nothing else
   * on the connection can come between its statements.
   */
  transact<T>(work: Work<T>, whileOpen?: () => T): Promise<T>;
  /**
   * Writes in the transaction that the application has open now, or in its own if there is none. The write
   * is done on return, unless the work is not ready or the file is busy.
   */
  enlist<T>(work: Work<T> | Promise<Work<T>>): Promise<T>;
}

/** How long to wait for another process's lock, or for the application's own transaction. */
const PATIENCE_MS = 10_000;

/** How long optional work waits for the application's transaction, which may itself be waiting for that work. */
const BRIEF_MS = 250;

/** A write that has to wait leaves a mark in the application's transaction. A rollback takes it away. */
const MARKS = 'CREATE TEMP TABLE IF NOT EXISTS surefetch_marks (mark TEXT PRIMARY KEY)';

/** The database is the application's, so none of its pragmas is changed. */
export function connect(db: Driver, schema: string): Connection {
  const query: Query = ({ parts, values }) => db.all(parts.join('?'), values);
  let hasSchema = false;

  function inTransaction(): boolean {
    try {
      db.exec('BEGIN');
    } catch (error) {
      if (says(error, NESTED)) return true;
      throw error;
    }
    db.exec('COMMIT');
    return false;
  }

  function commit<T>(work: Work<T>): T {
    // IMMEDIATE takes the write lock now, so the work cannot find the file busy half-way.
    db.exec('BEGIN IMMEDIATE');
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

  function read(statement: Statement): Row[] {
    if (hasSchema) return query(statement);
    if (!inTransaction()) return commit(() => query(statement));
    // `hasSchema` stays false: a rollback would take these tables with it.
    db.exec(schema);
    return query(statement);
  }

  function join<T>(work: Work<T>): T {
    if (!hasSchema) db.exec(schema);
    // Deletes nothing, and takes the write lock.
    db.exec('DELETE FROM surefetch_outbox WHERE false');
    return work(query);
  }

  async function joinLater<T>(pending: Work<T> | Promise<Work<T>>): Promise<T> {
    const mark = randomId();
    db.exec(MARKS);
    query(sql`INSERT INTO temp.surefetch_marks VALUES (${mark}) RETURNING 1`);
    try {
      const work = await pending;
      return await patiently(() => {
        db.exec(MARKS);
        if (query(sql`SELECT 1 FROM temp.surefetch_marks WHERE mark = ${mark}`).length === 0) endedTooSoon();
        return inTransaction() ? join(work) : commit(work);
      });
    } finally {
      // A mark that is left behind only takes room, until the connection closes.
      quietly(() => query(sql`DELETE FROM temp.surefetch_marks WHERE mark = ${mark} RETURNING 1`));
    }
  }

  const transact: Connection['transact'] = (work, whileOpen) =>
    patiently((waitedMs) =>
      whileOpen && waitedMs >= BRIEF_MS && inTransaction() ? whileOpen() : commit(work),
    );

  return {
    read: (statement) => patiently(() => read(statement)),
    transact,
    async enlist(pending) {
      if (!inTransaction()) return transact(isPromise(pending) ? await pending : pending);
      try {
        return isPromise(pending) ? joinLater(pending) : join(pending);
      } catch (error) {
        if (says(error, BUSY)) return joinLater(pending);
        throw error;
      }
    },
  };
}

/** Waits between tries, where a busy timeout would block the event loop. */
async function patiently<T>(work: (waitedMs: number) => T): Promise<T> {
  for (let waitedMs = 0; ; ) {
    try {
      return work(waitedMs);
    } catch (cause) {
      if (!says(cause, BUSY) && !says(cause, NESTED)) throw cause;
      if (waitedMs >= PATIENCE_MS) {
        const holder = says(cause, BUSY)
          ? 'another connection kept it locked'
          : 'a transaction stayed open on it';
        const advice = says(cause, BUSY)
          ? ''
          : ' To add an entry inside it, pass add the transaction option.';
        throw new Error(`The SQLite database could not be used: ${holder} for ${PATIENCE_MS} ms.${advice}`, {
          cause,
        });
      }
      const pauseMs = 1 + Math.random() * Math.min(2 + waitedMs, 25);
      waitedMs += pauseMs;
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }
}
