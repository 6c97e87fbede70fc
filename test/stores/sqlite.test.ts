import { isBuiltin } from 'node:module';
import AsyncDatabase from 'libsql/promise';
import { sqliteStore } from 'surefetch/sqlite';
import { afterEach, expect, test, vi } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { openNodeSqlite, openSqlite, sqliteFile } from './backends.js';
import { expectRivalsToAgree } from './processes.js';
import { idsOf, intent, OWNER, queueOf } from './samples.js';

afterEach(() => void vi.useRealTimers());

/** A store that has its tables, and another connection to its file. */
async function setUp() {
  const file = sqliteFile();
  const db = openSqlite(file);
  const store = sqliteStore(db);
  const queue = queueOf(store);
  await queue.add('first');
  return { db, store, queue, rival: openSqlite(file) };
}

test('refuses what is not a database, and touches none until it is used', () => {
  expect(() => sqliteStore('store.db')).toThrow(TypeError);
  const db = openSqlite();
  sqliteStore(db);
  expect(db.prepare('SELECT name FROM sqlite_master').all()).toEqual([]);
});

test.each([
  ['libsql/promise', () => new AsyncDatabase(':memory:')],
  [
    'one shaped like D1',
    () => ({ exec: async () => {}, prepare: () => ({ all: async () => ({ results: [{ one: 1 }] }) }) }),
  ],
  ['one that gives arrays', () => ({ exec() {}, prepare: (text) => openSqlite().prepare(text).raw() })],
])('refuses a database whose rows it could not read: %s', (_name, open) => {
  expect(() => sqliteStore(open())).toThrow(/needs an open, synchronous SQLite database/);
});

// Node 20 has no node:sqlite, whose newer SQLite reads the schema for any statement. `npm run test:node-24` has.
test('can be made while another connection has the file locked', async () => {
  const open = isBuiltin('node:sqlite') ? openNodeSqlite : openSqlite;
  const file = sqliteFile();
  const [rival, db] = [open(file), open(file)];
  rival.exec('BEGIN EXCLUSIVE; CREATE TABLE other (id)');
  const queue = queueOf(sqliteStore(db));
  rival.exec('COMMIT');
  expect(await queue.list()).toEqual([]);
});

test('several processes share a new file', async () => {
  const file = sqliteFile();
  await expectRivalsToAgree(file, () => sqliteStore(openSqlite(file)));
});

test.each(['list', 'claim', 'add', 'remove'])(
  '%s waits for a locked file, and leaves no lock behind',
  async (method) => {
    const { queue, rival } = await setUp();
    const work = () => queue[method](...(['add', 'remove'].includes(method) ? ['second'] : []));
    await work();
    rival.exec('BEGIN EXCLUSIVE');
    const waiting = work();
    await new Promise(setImmediate);
    rival.exec('COMMIT');
    await waiting;
    await queue.add('third');
    expect(() => rival.exec('BEGIN EXCLUSIVE; COMMIT')).not.toThrow();
  },
);

test.each([
  ['rival', 'another connection kept it locked'],
  ['db', 'a transaction stayed open on it'],
])('a write gives up on a transaction that %s never ends', async (holder, message) => {
  const connections = await setUp();
  connections[holder].exec('BEGIN IMMEDIATE');
  vi.useFakeTimers();
  const failure = failureOf(connections.queue.remove('first'));
  await vi.runAllTimersAsync();
  expect((await failure).message).toContain(message);
});

test('an intent waits for the application’s transaction, whose rollback would lose its key', async () => {
  const db = openSqlite();
  const { intents } = sqliteStore(db);
  db.exec('BEGIN');
  expect(await intents.get(OWNER, 'pay')).toBeUndefined();
  const swapped = intents.swap(OWNER, 'pay', undefined, intent('pay'));
  db.exec('ROLLBACK');
  expect(await swapped).toBe(true);
  expect(await intents.get(OWNER, 'pay')).toEqual(intent('pay'));
});

test.each([
  ['COMMIT', ['first', 'second']],
  ['ROLLBACK', ['first']],
])('an add that finds the file busy shares the fate of its transaction (%s)', async (end, ids) => {
  const { db, queue, rival } = await setUp();
  rival.exec('BEGIN IMMEDIATE');
  db.exec('BEGIN');
  const added = Promise.allSettled([queue.add('second', {}, db)]);
  db.exec(end);
  rival.exec('COMMIT');
  expect((await added)[0].status).toBe(end === 'COMMIT' ? 'fulfilled' : 'rejected');
  expect(idsOf(await queue.list())).toEqual(ids);
});

test('a claim waits a moment for the application’s transaction, and no longer', async () => {
  const { db, queue } = await setUp();
  db.exec('BEGIN');
  expect(await queue.claimIds()).toEqual([]);
  const claimed = queue.claimIds();
  await new Promise(setImmediate);
  db.exec('COMMIT');
  expect(await claimed).toEqual(['first']);
});

test('a full database refuses an add, and harms no other entry', async () => {
  const { db, queue } = await setUp();
  db.exec('PRAGMA max_page_count = 30');
  await expect(queue.add('large', { body: new Uint8Array(2 ** 20) })).rejects.toThrow('is full');
  await queue.add('small', { body: Uint8Array.of(1) });
  expect(await queue.claimIds()).toEqual(['first', 'small']);
  expect((await queue.get('small')).body).toEqual(Uint8Array.of(1));
});

test('a database that gives integers as BigInts works alike', async () => {
  const db = openSqlite();
  db.defaultSafeIntegers(true);
  const store = sqliteStore(db);
  await store.intents.swap(OWNER, 'pay', undefined, intent('pay'));
  await queueOf(store).add('a');
  expect(await store.intents.list(OWNER)).toEqual([intent('pay')]);
  expect((await queueOf(store).claim()).entries).toMatchObject([{ attempts: 0, dueAt: expect.any(Number) }]);
});
