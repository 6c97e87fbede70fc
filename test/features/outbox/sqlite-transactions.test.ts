import { sqliteStore } from 'surefetch/sqlite';
import { expect, test } from 'vitest';
import { openSqlite, sqliteFile } from '../../stores/backends.js';
import { createGate, outboxOn, slowBlob } from './setup.js';

function setUp() {
  const file = sqliteFile();
  const db = openSqlite(file);
  const { outbox } = outboxOn(sqliteStore(db));
  const add = (path: string, options = {}) =>
    outbox.add('POST', path, { transaction: db, lane: 'l', ...options });
  /** What another connection sees. */
  async function committed() {
    return (await outboxOn(sqliteStore(openSqlite(file))).outbox.list()).map(({ path }) => path);
  }
  return { db, add, committed };
}

test('adds in a synchronous transaction are written before it ends', async () => {
  const { db, add, committed } = setUp();
  db.exec('BEGIN');
  const adds = [add('lost'), add('lost too')];
  db.exec('ROLLBACK; BEGIN');
  adds.push(add('a'), add('b'));
  db.exec('COMMIT');
  expect(db.prepare('SELECT count(*) AS n FROM surefetch_outbox').all()).toEqual([{ n: 2 }]);
  await Promise.all(adds);
  expect(await committed()).toEqual(['a', 'b']);
});

test.each([
  ['is over', 'ROLLBACK', ''],
  ['has given way to another', 'ROLLBACK; BEGIN', 'COMMIT'],
  ['went back to a savepoint', 'ROLLBACK TO before_add', 'COMMIT'],
])(
  'a file that is read once its transaction %s is not added, nor what waited for it',
  async (_name, undo, end) => {
    const { db, add, committed } = setUp();
    const gate = createGate();
    db.exec('BEGIN; SAVEPOINT before_add');
    const adds = Promise.allSettled([add('file', { body: slowBlob(gate) }), add('next')]);
    db.exec(undo);
    gate.open();
    for (const { reason } of await adds) expect(reason.message).toContain('its transaction is not open');
    db.exec(end);
    expect(await committed()).toEqual([]);
  },
);

test('a file keeps its place in its lane within a transaction', async () => {
  const { db, add, committed } = setUp();
  db.exec('BEGIN');
  await Promise.all([add('file', { body: new Blob(['file']) }), add('next')]);
  db.exec('COMMIT');
  expect(await committed()).toEqual(['file', 'next']);
});

test('a file is not lost to a transaction that began while it was being read', async () => {
  const { db, add, committed } = setUp();
  const gate = createGate();
  const added = add('file', { body: slowBlob(gate), transaction: undefined });
  db.exec('BEGIN');
  gate.open();
  await new Blob(['as long to read']).arrayBuffer();
  await new Promise(setImmediate);
  db.exec('ROLLBACK');
  await added;
  expect(await committed()).toEqual(['file']);
});

test.each(['ROLLBACK', 'COMMIT'])(
  'an add with no transaction waits for one that is open, until its %s',
  async (end) => {
    const { db, add, committed } = setUp();
    db.exec('BEGIN');
    const added = add('kept', { transaction: undefined });
    await new Promise(setImmediate);
    db.exec(end);
    await added;
    expect(await committed()).toEqual(['kept']);
  },
);
