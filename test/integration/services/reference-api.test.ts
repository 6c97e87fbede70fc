import { describe, expect, onTestFinished, test } from 'vitest';
import { createGate, seedOrders, spawnApi, startApi } from '../../support/reference-api/index.js';
import { databaseUrl, db, postgres, redis, redisServer, tenant, useBackends } from './backends.js';

useBackends();

async function start(options: Parameters<typeof startApi>[0] = {}) {
  const api = await startApi({ databaseUrl, ...options });
  onTestFinished(api.close);
  return api;
}

async function pay({ url }: { url: string }, amount = 500) {
  const response = await fetch(`${url}/v1/payments`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${tenant}`,
      'content-type': 'application/json',
      'idempotency-key': 'k',
    },
    body: JSON.stringify({ amount, currency: 'EUR', reference: 'invoice-1' }),
  });
  const { status, headers } = response;
  return { status, headers, replayed: headers.has('idempotent-replayed'), body: await response.json() };
}

async function charges(database: Pick<typeof db, 'query'> = db) {
  return (await database.query('select count(*) from payments where tenant = $1', [tenant])).rows[0].count;
}

describe('on PostgreSQL', () => {
  test('servers that start together on a new database charge once for a key sent to all', async () => {
    const fresh = await postgres.createDatabase();
    const apis = await Promise.all([start({ databaseUrl: fresh }), start({ databaseUrl: fresh })]);
    const answers = await Promise.all(apis.flatMap((api) => Array.from({ length: 10 }, () => pay(api))));

    expect(answers.map((answer) => answer.status)).toEqual(Array(20).fill(201));
    expect(answers.filter((answer) => !answer.replayed)).toHaveLength(1);
    expect(await charges(apis[0].db)).toBe(1);
  });

  test.each([
    ['beforeCommit', 0],
    ['afterCommit', 1],
  ] as const)(
    'a server killed at %s has charged once after a restart and a resend',
    async (name, committed) => {
      const gate = createGate();
      const doomed = await spawnApi({ databaseUrl, hooks: { [name]: gate.hook } });
      onTestFinished(doomed.close);
      const lost = expect(pay(doomed)).rejects.toThrow('fetch failed');
      await gate.reached;
      await doomed.kill();
      await lost;
      expect(await charges()).toBe(committed);

      const restarted = await spawnApi({ databaseUrl, port: doomed.port });
      onTestFinished(restarted.close);
      expect(await pay(doomed)).toMatchObject({ status: 201, replayed: committed === 1 });
      expect(await charges(restarted.db)).toBe(1);
    },
  );

  test('a cursor continues within tied timestamps', async () => {
    const api = await start();
    await seedOrders(db, { tenant, count: 30 });
    const list = async (query: string) =>
      (
        await fetch(`${api.url}/v1/orders?${query}`, { headers: { authorization: `Bearer ${tenant}` } })
      ).json();
    const first = await list('limit=20');
    const second = await list(`cursor=${first.next_cursor}`);
    expect([...first.data, ...second.data]).toEqual((await list('limit=30')).data);
    expect(second.data).toHaveLength(10);
  });
});

describe('behind the Redis guard', () => {
  const lock = () => `lock:${tenant}:k`;

  test('a rival gets 409 while the first request runs, and the cached answer afterwards', async () => {
    const gate = createGate();
    const api = await start({ redisUrl: redisServer.url, hooks: { beforeCommit: gate.hook } });
    const first = pay(api);
    await gate.reached;
    const rival = await pay(api);
    expect([rival.status, rival.headers.get('retry-after')]).toEqual([409, null]);
    gate.release();
    const { body } = await first;

    // With the record gone, only the cache can know the answer.
    await db.query('delete from idempotency_records where tenant = $1', [tenant]);
    expect(await pay(api)).toMatchObject({ status: 201, replayed: true, body });
    expect((await pay(api, 1)).status).toBe(422);
    expect(await charges()).toBe(1);
  });

  test('a handler that outlasts its lock charges nothing more', async () => {
    const gate = createGate();
    const api = await start({
      redisUrl: redisServer.url,
      lockTtl: 20,
      hooks: { beforeTransaction: gate.hook },
    });
    const slow = pay(api);
    await gate.reached;
    await expect.poll(() => redis.exists(lock()), { timeout: 30_000 }).toBe(0);
    const { body } = await pay(api);
    gate.release();
    expect(await slow).toMatchObject({ status: 201, replayed: true, body });
    expect(await charges()).toBe(1);
  });

  test("after a flush, the first handler leaves its successor's lock alone", async () => {
    const [firstGate, secondGate] = [createGate(), createGate()];
    const api = await start({ redisUrl: redisServer.url, hooks: { beforeCommit: firstGate.hook } });
    const first = pay(api);
    await firstGate.reached;
    await redis.flushAll();
    api.hooks.beforeTransaction = secondGate.hook;
    const second = pay(api);
    await secondGate.reached;

    firstGate.release();
    const { body } = await first;
    expect(await redis.exists(lock())).toBe(1);
    secondGate.release();
    expect(await second).toMatchObject({ status: 201, replayed: true, body });
    expect([await redis.exists(lock()), await charges()]).toEqual([0, 1]);
  });

  test('the cache does not outlive the record', async () => {
    const api = await start({ redisUrl: redisServer.url, retention: 0 });
    await pay(api);
    expect(await pay(api)).toMatchObject({ status: 201, replayed: false });
  });
});
