import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { memoryStore } from 'surefetch';
import { later } from 'surefetch/outbox';
import { sqliteStore } from 'surefetch/sqlite';
import { expect, test, vi } from 'vitest';
import { ALL_SCOPES_SCHEMA, INTENTS_SCHEMA, OUTBOX_SCHEMA } from '../../src/stores/sql/postgres-schema.js';
import { outboxOn, PATIENTLY } from '../features/outbox/setup.js';
import { openSqlite, restoreIndexedDb, sqliteFile } from './backends.js';
import { documentedSql } from './documented-sql.js';
import { expectReleaseToOpen, expectVersion1ToOpen, readVersion1, releasedFile } from './formats.js';
import { nextMessage, spawnUpgrade } from './processes.js';
import { queueOf } from './samples.js';

test('what version 1 stored in SQLite still opens', async () => {
  const db = openSqlite();
  db.exec(readVersion1('sqlite.sql'));
  await expectVersion1ToOpen(sqliteStore(db));
});

test('what version 1 stored in IndexedDB still opens', async () => {
  await expectVersion1ToOpen(await restoreIndexedDb('version-1', readVersion1('indexeddb.json')));
});

test('what release 0.1.1 wrote to IndexedDB opens whole', async () => {
  const json = readFileSync(releasedFile('indexeddb.json'), 'utf8');
  await expectReleaseToOpen(await restoreIndexedDb('0.1.1', json), json);
});

function copyOfReleasedSqlite() {
  const file = sqliteFile();
  copyFileSync(releasedFile('sqlite.db'), file);
  return { file, text: readFileSync(file, 'latin1') };
}

test('a SQLite file of release 0.1.1 opens whole after several processes have upgraded it at once', async () => {
  const { file, text } = copyOfReleasedSqlite();
  await Promise.all(['a', 'b', 'c'].map(() => nextMessage(spawnUpgrade(file).child)));
  await expectReleaseToOpen(sqliteStore(openSqlite(file)), text);
});

test('a SQLite file of release 0.1.1 opens whole after a kill in mid-upgrade', async () => {
  const { file, text } = copyOfReleasedSqlite();
  // A reader keeps the upgrade from committing, so the process is in it for as long as it lives.
  const reader = openSqlite(file);
  reader.exec('BEGIN; SELECT * FROM surefetch_outbox');
  const upgrade = spawnUpgrade(file, 'patient');
  await vi.waitUntil(() => existsSync(`${file}-journal`), PATIENTLY);
  await upgrade.kill();
  reader.exec('COMMIT');
  await expectReleaseToOpen(sqliteStore(openSqlite(file)), text);
});

test('an entry that uses nothing new is stored as format 1 has it, and any other as format 2', async () => {
  const store = memoryStore();
  const { outbox } = outboxOn(
    store,
    { resolve: () => 1 },
    { fetch: async () => new Response(null, { status: 503 }) },
  );
  await outbox.add('POST', 'a', { context: { trace: 'abc' } });
  await outbox.add('PUT', 'b');
  await outbox.add('POST', 'c', { json: later('x') });
  await outbox.add('POST', 'd', { intent: 'pay' });
  const formats = async () =>
    (await queueOf(store).list())
      .map(({ record }) => JSON.parse(record))
      .map(({ version, key }) => [version, !!key]);
  // A reader of format 1 parks a PUT that has a `key`.
  expect(await formats()).toEqual([
    [1, true],
    [1, false],
    [2, true],
    [2, true],
  ]);
  await outbox.flush();
  expect(await formats()).toEqual([
    [1, true],
    [1, false],
    [1, true],
    [2, true],
  ]);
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
