import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import type { Row } from './statement.js';

export type SqliteDatabase = PreparingDatabase | ExpoDatabase;

/** What `node:sqlite`, better-sqlite3, libsql and `bun:sqlite` have in common. */
interface PreparingDatabase {
  exec(sql: string): unknown;
  prepare(sql: string): PreparedStatement;
}

interface PreparedStatement {
  all(...values: never[]): unknown[];
  /** `node:sqlite`, whose statements start with the database's `returnArrays`. */
  setReturnArrays?(enabled: boolean): unknown;
}

/** The synchronous half of an expo-sqlite database. */
interface ExpoDatabase {
  execSync(sql: string): unknown;
  getAllSync(sql: string, values: never[]): unknown[];
}

export interface Driver {
  exec(text: string): unknown;
  all(text: string, values: readonly unknown[]): Row[];
}

// The drivers differ on codes and on `inTransaction`, but all pass on SQLite's own messages.
export const BUSY = /database (table )?is locked|SQLITE_BUSY/;
export const NESTED = /within a transaction/;

export const says = (error: unknown, words: RegExp): boolean => words.test(`${membersOf(error).message}`);

/** @throws TypeError if `db` is not an open database that returns its rows synchronously, as objects. */
export function driverOf(db: SqliteDatabase): Driver {
  const { getAllSync } = membersOf(db);
  const driver =
    typeof getAllSync === 'function'
      ? expoDriver(db as ExpoDatabase)
      : preparingDriver(db as PreparingDatabase);
  if (isSynchronous(driver)) return driver;
  return refuse(
    'sqliteStore needs an open, synchronous SQLite database: node:sqlite, better-sqlite3, libsql, bun:sqlite or expo-sqlite. An asynchronous one, such as D1, does not work.',
  );
}

/** Asynchronous drivers have the same methods, so only a query can tell. A synchronous busy error counts too. */
function isSynchronous(driver: Driver): boolean {
  try {
    return !!driver.all('SELECT 1 AS one', [])[0]?.one;
  } catch (error) {
    return says(error, BUSY);
  }
}

/**
 * libsql leaves a statement that found the file busy running, which keeps the file locked and fails the
 * next COMMIT. So a statement is reused, which resets it, and write locks are taken with `exec`.
 */
function preparingDriver(db: PreparingDatabase): Driver {
  const prepared = new Map<string, PreparedStatement>();
  return {
    exec: (text) => db.exec(text),
    all(text, values) {
      const statement = prepared.get(text) ?? db.prepare(text);
      prepared.set(text, statement);
      statement.setReturnArrays?.(false);
      return statement.all(...(values as never[])) as Row[];
    },
  };
}

function expoDriver(db: ExpoDatabase): Driver {
  return {
    exec: (text) => db.execSync(text),
    all: (text, values) => db.getAllSync(text, values as never[]) as Row[],
  };
}
