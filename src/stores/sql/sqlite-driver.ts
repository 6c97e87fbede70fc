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

/** @throws TypeError if `db` is not a database. */
export function driverOf(db: SqliteDatabase): Driver {
  const { prepare, getAllSync } = membersOf(db);
  if (typeof prepare === 'function') return preparingDriver(db as PreparingDatabase);
  if (typeof getAllSync === 'function') return expoDriver(db as ExpoDatabase);
  return refuse('sqliteStore needs an open SQLite database.');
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
