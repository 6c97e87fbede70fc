import { randomUUID } from 'node:crypto';
import { createClient, memoryStore } from 'surefetch';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { createGate, seedOrders, spawnApi, startApi } from '../../support/reference-api/index.js';
import { databaseUrl, db, redis, redisServer, tenant, useBackends } from './backends.js';
import { spawnPayer } from './spawn-payer.js';

useBackends();

const json = { amount: 500, currency: 'EUR', reference: 'invoice-1' };
const keyed = { json, idempotencyKey: 'k' };
const intended = { json, intent: 'pay' };

function connect({ url }: { url: string }, options = {}) {
  const retry = { limit: 100, baseDelay: 5, maxDelay: 50, budget: false };
  const auth = () => `Bearer ${tenant}`;
  return createClient({
    baseUrl: `${url}/v1`,
    auth,
    idempotency: true,
    store: memoryStore(),
    retry,
    ...options,
  });
}

async function payments(owner = tenant) {
  const sql = 'select id, amount, currency, reference from payments where tenant = $1 order by arrival';
  return (await db.query(sql, [owner])).rows;
}

const count = async (from: string, values = []) =>
  (await db.query(`select count(*) from ${from}`, values)).rows[0].count;
const eventually = (read: () => Promise<unknown>) => expect.poll(read, { timeout: 60_000, interval: 10 });
const waitingInDatabase = () => count("pg_stat_activity where wait_event_type = 'Lock'");

describe.each(['database', 'Redis'])('under the %s guard', (guard) => {
  async function start(options = {}, launch = startApi) {
    const server = await launch({
      databaseUrl,
      redisUrl: guard === 'Redis' ? redisServer.url : undefined,
      ...options,
    });
    onTestFinished(server.close);
    return server;
  }

  test('the same key and payload after completion is replayed', async () => {
    const api = connect(await start());
    const first = await api.request('POST', 'payments', keyed);
    const second = await api.request('POST', 'payments', keyed);
    expect([first.replayed, second.replayed, second.data]).toEqual([false, true, first.data]);
    expect(await payments()).toEqual([first.data]);
  });

  test('the same key with another payload is refused', async () => {
    const api = connect(await start());
    const first = await api.post('payments', keyed);
    const error = await failureOf(api.post('payments', { ...keyed, json: { ...json, amount: 1 } }));
    expect(error).toMatchObject({ status: 422, attempts: 1, outcome: 'unknown' });
    expect(await payments()).toEqual([first]);
  });

  test('the same key at once from four processes charges once, and all get that payment', async () => {
    const gate = createGate();
    const { url } = await start({ hooks: { beforeCommit: gate.hook } });
    const payers = await Promise.all([1, 2, 3, 4].map(() => spawnPayer({ baseUrl: `${url}/v1`, tenant })));
    const turnedAway = new Set();
    for (const payer of payers) {
      payer.reaches('retry').then(
        () => turnedAway.add(payer),
        () => 'The winner never retries.',
      );
      payer.pay({ reference: 'invoice-1', options: { idempotencyKey: 'k' } });
    }
    const ends = Promise.all(payers.map((payer) => payer.reaches('end')));
    await eventually(guard === 'Redis' ? async () => turnedAway.size : waitingInDatabase).toBe(3);
    gate.release();

    const results = await ends;
    const rows = await payments();
    expect([rows.length, results.filter(({ replayed }) => replayed).length]).toEqual([1, 3]);
    expect(results.map(({ id }) => id)).toEqual(Array(4).fill(rows[0].id));
  });

  test.each([
    ['before its commit', 'beforeCommit', 0],
    ['after its commit, before its answer', 'afterCommit', 1],
  ])('a call outlives a server that is killed %s, and charges once', async (_, hook, committed) => {
    const gate = createGate();
    const doomed = await start({ hooks: { [hook]: gate.hook } }, spawnApi);
    const restart = gate.reached.then(async () => {
      await doomed.kill();
      expect(await payments()).toHaveLength(committed);
      await start({ port: doomed.port });
    });
    let back: Promise<unknown> | undefined;
    let polls = 0;
    const paying = connect(doomed).request('POST', 'payments', {
      json,
      retry: { limit: 2 },
      auth: async () => {
        await back;
        return `Bearer ${tenant}`;
      },
      onRetry({ error }) {
        back = restart;
        // The dead server's lock would answer 409 for 30 seconds, so its end is brought forward.
        if (error.status === 409 && ++polls === 5)
          back = redis.pExpire(`lock:${tenant}:${error.idempotencyKey}`, 0);
      },
    });
    const [result] = await Promise.all([paying, restart]);
    expect([result.replayed, polls]).toEqual([committed === 1, guard === 'Redis' ? 5 : 0]);
    expect(await payments()).toEqual([result.data]);
  });

  test('a key whose record has expired is held back, unless retention is overstated', async () => {
    const retention = 100;
    const api = connect(await start({ retention }), { idempotency: { retention: Infinity } });
    await api.post('payments', intended);
    const records = () => count('idempotency_records where tenant = $1 and expires_at > now()', [tenant]);
    await eventually(async () => (await records()) + (await redis.keys(`response:${tenant}:*`)).length).toBe(
      0,
    );

    const error = await failureOf(api.post('payments', { ...intended, idempotency: { retention } }));
    expect(error).toMatchObject({ reason: 'expired', outcome: 'applied', attempts: 0 });
    expect(await payments()).toHaveLength(1);
    await api.post('payments', intended);
    expect(await payments()).toHaveLength(2);
  });

  test('a handler that outlasts timeout and the lock charges once', async () => {
    const gate = createGate();
    const api = connect(await start({ lockTtl: 20, hooks: { beforeCommit: gate.hook } }));
    const paying = api.request('POST', 'payments', { json, timeout: 500 });
    await eventually(waitingInDatabase).toBeGreaterThan(0);
    gate.release();
    const { data, replayed } = await paying;
    expect([replayed, await payments()]).toEqual([true, [data]]);
  });

  test('Redis flushed mid-request lets a rival as far as the database, which replays', async () => {
    const gate = createGate();
    const api = connect(await start({ hooks: { beforeCommit: gate.hook } }));
    const first = api.post('payments', keyed);
    await gate.reached;
    await redis.flushAll();
    const rival = api.post('payments', keyed);
    await eventually(waitingInDatabase).toBe(1);
    gate.release();
    expect(await rival).toEqual(await first);
    await redis.flushAll();
    expect(await api.post('payments', keyed)).toEqual(await first);
    expect(await payments()).toEqual([await first]);
  });

  test('two tenants with the same key each get their own payment', async () => {
    const api = connect(await start());
    const tenants = [tenant, randomUUID()];
    const paid = await Promise.all(
      tenants.map((name) => api.post('payments', { ...keyed, auth: () => `Bearer ${name}` })),
    );
    expect(await Promise.all(tenants.map(payments))).toEqual(paid.map((payment) => [payment]));
  });

  test('a walk sees each order once while others are inserted and deleted', async () => {
    const api = connect(await start());
    await seedOrders(db, { tenant, count: 300 });
    const ids = async (sql: string, ...values) =>
      (await db.query(sql, [tenant, ...values])).rows.map(({ id }) => id);
    const all = () => ids('select id from orders where tenant = $1 order by created_at, id');
    const remove = (doomed: string[]) => ids('delete from orders where tenant = $1 and id = any($2)', doomed);
    const insert = (age: string) =>
      ids('insert into orders (tenant, created_at) values ($1, now() - $2::interval) returning id', age);

    let expected = await all();
    const seen = [];
    for await (const { items, next } of api.paginate('orders', { query: { limit: 20 } }).pages()) {
      seen.push(...items.map(({ id }) => id));
      if (next === null) continue;
      // Behind the cursor, which would shift an offset; the cursor's own row; and the row just ahead of it.
      const ahead = expected[seen.length];
      await remove([items[0].id, seen.at(-1), ahead]);
      await insert('1 day');
      expected = [...expected.filter((id) => id !== ahead), ...(await insert('0'))];
    }
    expect(seen).toEqual(expected);
    expect(seen).toHaveLength(300);
    expect(await all()).toHaveLength(300 - 14);
  });

  test('a refusal whose answer was lost is settled by its replay, and frees the intent', async () => {
    const proxy = await startFaultProxy({ target: (await start()).url });
    onTestFinished(proxy.close);
    const api = connect(proxy);
    proxy.play('drop-response');
    const error = await failureOf(
      api.post('payments', { ...intended, json: { ...json, amount: 2_000_000 } }),
    );
    expect(error).toMatchObject({ status: 402, replayed: true, outcome: 'not-applied' });
    const corrected = await api.post('payments', intended);
    expect(await payments()).toEqual([corrected]);
  });

  test.each([
    ['alone', false],
    ['under an intent, each sent twice', true],
  ])('40 payments to reserved ids, %s, are made once at 30% faults', async (_, underIntent) => {
    const faults = ['drop-request', 'drop-response', 'cut-body', '429', '503'];
    const proxy = await startFaultProxy({ target: (await start()).url, rate: 0.3, faults });
    onTestFinished(proxy.close);
    const api = connect(proxy, { idempotency: { reserve: 'payment-slots' } });
    const paid = [];
    for (let n = 0; n < 40; n++) {
      const options = { json, intent: underIntent ? `pay:${n}` : undefined };
      paid.push(await api.post('payments', options));
      if (underIntent) expect(await api.post('payments', options)).toEqual(paid[n]);
    }
    expect(await payments()).toEqual(paid);
    expect(proxy.log.filter(({ replayed }) => replayed).length).toBeGreaterThan(0);
  });
});
