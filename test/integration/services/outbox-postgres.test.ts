import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import pg from 'pg';
import { TimeoutError } from 'surefetch';
import { postgresStore } from 'surefetch/postgres';
import { expect, onTestFinished, test, vi } from 'vitest';
import { clientOn, outboxOn, range, workerOn } from '../../features/outbox/setup.js';
import { begin, openPool, usePostgres } from '../../stores/postgres-backend.js';
import { queueOf } from '../../stores/samples.js';
import { failureOf } from '../../support/failure-of.js';

const postgres = usePostgres();
const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 100_000, interval: 50 });

/** A relay to the database that drops the connection in place of the answers to the next `drops` inserts. */
async function dropAnswers(url: string, drops: number) {
  let left = drops;
  const relay = createServer((client) => {
    const server = connect(Number(new URL(url).port), '127.0.0.1');
    let isDoomed = false;
    client.on('data', (chunk) => {
      isDoomed ||= chunk.includes('INSERT INTO surefetch_outbox') && left-- > 0;
      server.write(chunk);
    });
    // The last message of an answer says that the server is ready, and so has committed.
    server.on('data', (chunk) =>
      isDoomed ? chunk.includes('Z\0\0\0\x05') && client.destroy() : client.write(chunk),
    );
    for (const socket of [client, server])
      socket.on('error', () => {}).on('close', () => [client, server].map((it) => it.destroy()));
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  return Object.assign(new URL(url), { port: relay.address().port }).href;
}

test('add survives a lost answer, with one entry', async () => {
  const { outbox } = outboxOn(postgresStore(openPool(await dropAnswers(await postgres.createDatabase(), 2))));
  const id = await outbox.add('POST', 'payments', { lane: 'lane' });
  expect(await outbox.list()).toMatchObject([{ id }]);
});

test('add that gets no answer at all names its id, and adding that again makes one entry', async () => {
  const { outbox } = outboxOn(postgresStore(openPool(await dropAnswers(await postgres.createDatabase(), 5))));
  const { id, outcome } = await failureOf(outbox.add('POST', 'payments'));
  expect([outcome, await outbox.add('POST', 'payments', { id })]).toEqual(['unknown', expect.any(String)]);
  expect(await outbox.list()).toMatchObject([{ id }]);
});

test('an idle connection that drops is no uncaught error, and the store goes on', async () => {
  const url = await postgres.createDatabase();
  const pool = new pg.Pool({ connectionString: url });
  onTestFinished(() => pool.end());
  const { outbox } = outboxOn(postgresStore(pool));
  await outbox.add('POST', 'payments');
  await openPool(url).query(
    'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
  );
  await until(() => pool.totalCount === 0);
  expect(await outbox.list()).toHaveLength(1);
});

test('on an exhausted pool, every method ends by the deadline', async () => {
  const pool = openPool(await postgres.createDatabase(), { max: 1 });
  const store = postgresStore(pool);
  await store.migrate();
  const { outbox } = outboxOn(store, {}, { deadline: 300 });
  const { rollBack } = await begin(pool);
  const uses = [outbox.add('POST', 'a'), outbox.list(), outbox.stats(), outbox.flush(), outbox.discard('a')];
  for (const failure of uses.map(failureOf)) expect(await failure).toMatchObject({ reason: 'timeout' });
  const { intents } = clientOn(store, { deadline: 300 });
  for (const failure of [intents.list(), intents.get('pay')].map(failureOf))
    expect(await failure).toBeInstanceOf(TimeoutError);
  await rollBack();
});

/** 1,000 entries, each with its number as its path, and a started worker on the default retries. */
async function startWithBacklog(respond, client = {}) {
  const sent = [];
  async function fetch({ url }) {
    sent.push(url);
    return respond(Number(url.split('/').at(-1)));
  }
  const worker = workerOn((await postgres.backend())(), {}, { fetch, retry: {}, ...client });
  for (const index of range(1000)) await worker.outbox.scope('acme').add('POST', `${index}`);
  worker.outbox.start();
  return { sent, ...worker };
}

const status = (code: number, headers = {}) => new Response(null, { status: code, headers });
const pass = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

test('of 1,000 entries, a 429 with Retry-After draws at most twice concurrency', async () => {
  const { sent } = await startWithBacklog(() => status(429, { 'retry-after': '60' }));
  await until(() => sent.length > 0);
  await pass(3000);
  expect(sent.length).toBeLessThanOrEqual(16);
});

test('of 1,000 entries, an outage longer than retention parks at most 50', async () => {
  let down = true;
  const client = { idempotency: { retention: 2000 }, retry: { baseDelay: 20, maxDelay: 200 } };
  const { outbox, parked } = await startWithBacklog(() => status(down ? 503 : 204), client);
  await until(() => parked.length > 0);
  await pass(3000);
  down = false;
  await until(async () => (await outbox.stats()).pending === 0);
  expect((await outbox.stats()).parked).toBeLessThanOrEqual(50);
});

test('of 1,000 entries, 20 that always get 500 do not hold up the rest', async () => {
  const { outbox, delivered } = await startWithBacklog((index) => status(index < 20 ? 500 : 204));
  await until(() => delivered.length === 980);
  await outbox.stop();
  expect(await outbox.stats()).toMatchObject({ pending: 20, parked: 0 });
});

test.each([
  ['with no statistics', ''],
  ['analysed', 'ANALYZE surefetch_outbox'],
  [
    'with statistics from when it was empty',
    "UPDATE pg_class SET relpages = 9999, reltuples = 0 WHERE relname = 'surefetch_outbox'",
  ],
])(
  'claims, deletes and polls read few pages whatever the scopes and the backlog, %s',
  async (_name, analyse) => {
    const pool = openPool(await postgres.createDatabase());
    const statements = [];
    const store = postgresStore({ query: (...args) => statements.push(args) && pool.query(...args) });
    await store.migrate();
    const fill = (count: number, scope: string, dueAt: number) =>
      pool.query(`
      INSERT INTO surefetch_outbox (owner, id, place, token, record, added_at, due_at)
      SELECT '["base","' || ${scope} || '"]', n, 'front', 'added', repeat('r', 200), 1, ${dueAt} + n
      FROM generate_series(1, ${count}) n; ${analyse}`);

    /** How many pages the first statement that `work` runs would read, were it run again. */
    async function pagesOf(work: () => Promise<unknown>) {
      statements.length = 0;
      await work();
      const [text, values] = statements[0];
      const { rows } = await pool.query(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${text}`, values);
      const [{ Plan: plan }] = rows[0]['QUERY PLAN'];
      return plan['Shared Hit Blocks'] + plan['Shared Read Blocks'];
    }
    const poll = () => store.entries.dueOwners({ prefix: '["base",', after: '', limit: 200 });

    await fill(30_000, "'waiting ' || n", 1e13);
    expect(await pagesOf(poll)).toBeLessThan(10);
    await fill(50_000, "'large'", 1);
    await fill(50, "'small'", 100_000);
    for (const scope of ['large', 'small']) {
      const queue = queueOf(store, `["base","${scope}"]`);
      for (const choice of [{}, { untried: true }, { id: '40' }])
        expect(await pagesOf(() => queue.claim({ limit: 8, ...choice }))).toBeLessThan(100);
      const removeAll = () => Promise.all(range(90).map((id) => queue.remove(`${id}`, 'stale')));
      expect(await pagesOf(removeAll)).toBeLessThan(500);
    }
    const claimMany = () =>
      Promise.all(
        range(24).map((n) => queueOf(store, `["base","waiting ${n}"]`).claim({ limit: 4, dueBy: 2e13 })),
      );
    expect(await pagesOf(claimMany)).toBeLessThan(1000);
    expect(await pagesOf(() => queueOf(store, '["base","large"]').claim({ limit: 100 }))).toBeLessThan(2000);
    // The table has some 3,000. With a backlog due, a poll also passes over the index of those that wait.
    expect(await pagesOf(poll)).toBeLessThan(600);
  },
);
