import { randomBytes } from 'node:crypto';
import { postgresStore } from 'surefetch/postgres';
import { expect, onTestFinished, test, vi } from 'vitest';
import { documentedSql } from '../../stores/documented-sql.js';
import { expectVersion1ToOpen, readVersion1 } from '../../stores/formats.js';
import { begin, openPool, usePostgres } from '../../stores/postgres-backend.js';
import { expectRivalsToAgree } from '../../stores/processes.js';
import { entry, HOUR, idsOf, intent, OWNER, queueOf } from '../../stores/samples.js';

const postgres = usePostgres();

async function setUp(config?) {
  const url = await postgres.createDatabase();
  const pool = openPool(url, config);
  const store = postgresStore(pool);
  return { url, pool, store, queue: queueOf(store) };
}

test('refuses what is not a pool, and the pool as a transaction', async () => {
  expect(() => postgresStore('postgres://')).toThrow(TypeError);
  const { pool, queue } = await setUp();
  await expect(queue.add('a', {}, pool)).rejects.toThrow(TypeError);
});

test('names up to the stated length are stored, and one that no index holds is refused by name', async () => {
  const { store, queue } = await setUp();
  // Random, so that PostgreSQL cannot compress them.
  const nameOf = (bytes) => randomBytes(bytes).toString('base64').slice(0, bytes);
  const [id, lane] = [nameOf(2600 - OWNER.length), nameOf(2600 - OWNER.length)];
  await queue.add(id, { lane });
  expect(await queue.claimIds()).toEqual([id]);

  for (const long of [nameOf(3000), nameOf(14_000)]) {
    await expect(queue.add(long)).rejects.toThrow(/^id or lane is too long/);
    await expect(queue.add('b', { lane: long })).rejects.toThrow(/^id or lane is too long/);
    const swapping = store.intents.swap(OWNER, long, undefined, { ...intent('a'), name: long });
    await expect(swapping).rejects.toThrow(/^intent is too long/);
  }
  expect(idsOf(await queue.list())).toEqual([id]);
});

test.each([1, 2, 3])('several processes create the tables at once (round %i)', async () => {
  const { url, store } = await setUp();
  await expectRivalsToAgree(url, () => store);
});

test('a role that may not create tables is told so, and works once the documented SQL has run', async () => {
  const { url, pool: admin } = await setUp();
  await admin.query("CREATE ROLE app LOGIN PASSWORD 'app'; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
  const pool = openPool(Object.assign(new URL(url), { username: 'app', password: 'app' }).href);
  const store = postgresStore(pool);
  const queue = queueOf(store);
  await expect(queue.add('a')).rejects.toThrow('permission denied for schema public');

  await admin.query(documentedSql('PostgreSQL schema') + documentedSql('PostgreSQL privileges'));
  expect(await store.intents.swap(OWNER, 'pay', undefined, intent('pay'))).toBe(true);
  await queue.addAll(['a'], 'lane');
  const { client, commit } = await begin(pool);
  await queue.add('b', { lane: 'lane' }, client);
  await commit();
  await queue.remove('a');
  expect(await queue.claimIds()).toEqual(['b']);
});

test('what version 1 stored still opens', async () => {
  const { pool, store } = await setUp();
  await pool.query(readVersion1('postgres.sql'));
  await expectVersion1ToOpen(store);
});

test('a first add in a transaction that holds the only connection makes the tables there', async () => {
  const { pool, queue } = await setUp({ max: 1 });
  for (const end of ['rollBack', 'commit']) {
    const transaction = await begin(pool);
    await queue.add(end, {}, transaction.client);
    await transaction[end]();
  }
  expect(await queue.claimIds()).toEqual(['commit']);
});

test('no tables are made under the search_path of one transaction, where no worker would look', async () => {
  const { pool, queue } = await setUp({ max: 1 });
  await pool.query('CREATE SCHEMA tenant');
  const { client, rollBack } = await begin(pool);
  await client.query('SET LOCAL search_path TO tenant');
  await expect(queue.add('a', {}, client)).rejects.toThrow('search_path');
  await rollBack();
});

test('an open transaction holds up neither its lane, nor another transaction', async () => {
  const { pool, queue } = await setUp();
  const [slow, quick] = [await begin(pool), await begin(pool)];
  await queue.add('slow', { lane: 'lane' }, slow.client);
  await queue.add('quick', { lane: 'lane' }, quick.client);
  await quick.commit();
  expect(await queue.claimIds()).toEqual(['quick']);
  await slow.commit();
  expect(await queue.claimIds()).toEqual([]);
  await queue.remove('quick');
  expect(await queue.claimIds()).toEqual(['slow']);
});

test('an entry that is ready only after its transaction has ended is not added', async () => {
  const { pool, store, queue } = await setUp();
  const { client } = await begin(pool);
  for (const end of ['ROLLBACK; BEGIN', 'ROLLBACK']) {
    let finish: (ready: unknown) => void;
    const added = store.entries.add(OWNER, new Promise((resolve) => (finish = resolve)), client);
    await client.query(end);
    finish(entry('late'));
    await expect(added).rejects.toThrow('its transaction is not open');
    expect((await client.query('SELECT FROM surefetch_outbox')).rowCount).toBe(0);
  }
  await expect(queue.add('no BEGIN', {}, client)).rejects.toThrow('its transaction is not open');
  expect(idsOf(await queue.list())).toEqual([]);
});

test('a claim skips a row that is locked', async () => {
  const { pool, queue } = await setUp();
  await queue.addAll(['locked', 'free']);
  const { client } = await begin(pool);
  await client.query("SELECT FROM surefetch_outbox WHERE id = 'locked' FOR UPDATE");
  expect(await queue.claimIds()).toEqual(['free']);
});

test('an add to a lane does not hide its front from a claim', async () => {
  const { pool, queue } = await setUp();
  await queue.addAll(['front'], 'lane');
  // A store on a client that is in a transaction stands for an add that has yet to commit.
  const { client } = await begin(pool);
  await queueOf(postgresStore(client)).addAll(['next'], 'lane');
  expect(await queue.claimIds()).toEqual(['front']);
});

test('leases run on the database’s clock', async () => {
  const { queue } = await setUp();
  await queue.add('a');
  await queue.claim();
  vi.setSystemTime(Date.now() + 2 * HOUR);
  onTestFinished(() => void vi.useRealTimers());
  expect(await queue.claimIds()).toEqual([]);
});

test('a lane starts again after the table is emptied by hand', async () => {
  const { pool, queue } = await setUp();
  for (const command of ['DELETE FROM surefetch_outbox', 'TRUNCATE surefetch_outbox']) {
    await queue.addAll(['a', 'b', 'c'], 'lane');
    expect(await queue.claimIds()).toEqual(['a']);
    await pool.query(command);
  }
  await queue.addAll(['d'], 'lane');
  expect(await queue.claimIds()).toEqual(['d']);
});

test('a pool that parses no types still finds a taken id, and never gives a body wrongly', async () => {
  const types = { getTypeParser: () => (text: string) => text };
  const queue = queueOf(postgresStore(openPool(await postgres.createDatabase(), { types })));
  await queue.add('a', { record: 'first' });
  expect(await queue.add('a', { token: 'again' })).toMatchObject({ record: 'first' });
  await queue.add('b', { body: Uint8Array.of(1) });
  await expect(queue.get('b')).rejects.toThrow("returned an entry's body as text");
});
