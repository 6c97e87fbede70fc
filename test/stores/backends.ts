import 'fake-indexeddb/auto';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { memoryStore, type Store } from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { sqliteStore } from 'surefetch/sqlite';
import { onTestFinished } from 'vitest';

/** Makes empty storage for one test. Each call of the result opens another store on it. */
export type Backend = () => (() => Store) | Promise<() => Store>;

/** The path of a database file that does not exist yet, and is gone after the test. */
export function sqliteFile() {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-sqlite-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'store.db');
}

export function openSqlite(file = ':memory:') {
  const db = new Database(file);
  // Tests kill processes, never the machine, so syncing would only cost time.
  db.exec('PRAGMA synchronous = OFF');
  onTestFinished(() => void db.close());
  return db;
}

export function openNodeSqlite(file: string, options = {}) {
  const { DatabaseSync } = createRequire(import.meta.url)('node:sqlite');
  const db = new DatabaseSync(file, options);
  onTestFinished(() => db.close());
  return db;
}

function bodyOf({ hex, blobType }) {
  const bytes = new Uint8Array(Buffer.from(hex, 'hex'));
  return blobType === undefined ? bytes : new Blob([bytes], { type: blobType });
}

/** A store on a new database that holds a dump. */
export async function restoreIndexedDb(database: string, json: string) {
  const request = indexedDB.open(database, 1);
  request.onupgradeneeded = () => {
    const dump = JSON.parse(json);
    for (const [name, { indexes, rows, ...options }] of Object.entries(dump)) {
      const table = request.result.createObjectStore(name, options);
      for (const [index, { keyPath, unique }] of Object.entries(indexes)) {
        table.createIndex(index, keyPath, { unique });
      }
      for (const row of rows) table.put(row.hex ? bodyOf(row) : row, options.keyPath ? undefined : row.key);
    }
  };
  await new Promise((resolve) => (request.onsuccess = resolve));
  return indexedDbStore(database);
}

export const backends = {
  memory() {
    const store = memoryStore();
    return () => store;
  },
  sqlite() {
    const file = sqliteFile();
    return () => sqliteStore(openSqlite(file));
  },
  indexeddb() {
    const name = randomUUID();
    return () => indexedDbStore(name);
  },
} satisfies Record<string, Backend>;
