import 'fake-indexeddb/auto';
import { indexedDbStore } from 'surefetch/indexeddb';
import { sqliteStore } from 'surefetch/sqlite';
import { expect, test } from 'vitest';
import { ALL_SCOPES_SCHEMA, INTENTS_SCHEMA, OUTBOX_SCHEMA } from '../../src/stores/sql/postgres-schema.js';
import { openSqlite } from './backends.js';
import { documentedSql } from './documented-sql.js';
import { expectVersion1ToOpen, readVersion1 } from './formats.js';
import { queueOf } from './samples.js';

test('what version 1 stored in SQLite still opens', async () => {
  const db = openSqlite();
  db.exec(readVersion1('sqlite.sql'));
  await expectVersion1ToOpen(sqliteStore(db));
});

test('what version 1 stored in IndexedDB still opens', async () => {
  const request = indexedDB.open('version-1', 1);
  request.onupgradeneeded = () => {
    const dump = JSON.parse(readVersion1('indexeddb.json'));
    for (const [name, { indexes, rows, ...options }] of Object.entries(dump)) {
      const table = request.result.createObjectStore(name, options);
      for (const [index, { keyPath, unique }] of Object.entries(indexes)) {
        table.createIndex(index, keyPath, { unique });
      }
      for (const row of rows)
        table.put(
          row.hex ? new Uint8Array(Buffer.from(row.hex, 'hex')) : row,
          options.keyPath ? undefined : row.key,
        );
    }
  };
  await new Promise((resolve) => (request.onsuccess = resolve));
  await expectVersion1ToOpen(indexedDbStore('version-1'));
});

test('the documented Postgres schema is the one that the store makes', () => {
  expect(documentedSql('PostgreSQL schema').trim()).toBe(`${INTENTS_SCHEMA}\n${OUTBOX_SCHEMA}`.trim());
  expect(documentedSql('PostgreSQL index for all scopes').trim()).toBe(ALL_SCOPES_SCHEMA.trim());
});

test('the documented SQLite schema is the one that the store makes', async () => {
  const [made, documented] = [openSqlite(), openSqlite()];
  await queueOf(sqliteStore(made)).list();
  documented.exec(documentedSql('SQLite schema'));
  const schemaOf = (db) => db.prepare('SELECT sql FROM sqlite_master').all();
  expect(schemaOf(documented)).toEqual(schemaOf(made));
});
