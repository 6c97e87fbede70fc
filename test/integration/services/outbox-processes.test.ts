import { randomUUID } from 'node:crypto';
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { postgresStore } from 'surefetch/postgres';
import { sqliteStore } from 'surefetch/sqlite';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openSqlite, sqliteFile } from '../../stores/backends.js';
import { begin, openPool, usePostgres } from '../../stores/postgres-backend.js';
import { nextMessage, spawnScript } from '../../stores/processes.js';
import { HOUR } from '../../stores/samples.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { createGate, startApi } from '../../support/reference-api/index.js';
import { SOAK } from '../../support/soak.js';

const postgres = usePostgres();
let api: Awaited<ReturnType<typeof startApi>>;

beforeAll(async () => {
  api = await startApi({ databaseUrl: await postgres.createDatabase() });
});
afterAll(() => api?.close());

const databases = {
  async sqlite() {
    const location = sqliteFile();
    const db = openSqlite(location);
    db.exec('PRAGMA journal_mode = WAL');
    async function transact() {
      db.exec('BEGIN');
      return { client: db, commit: () => db.exec('COMMIT'), rollBack: () => db.exec('ROLLBACK') };
    }
    return { location, store: sqliteStore(db), transact };
  },
  async postgres() {
    const location = await postgres.createDatabase();
    const pool = openPool(location);
    return { location, store: postgresStore(pool), transact: () => begin(pool) };
  },
};

const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 500_000, interval: 20 });
const payment = (reference: string) => ({ amount: 5, currency: 'EUR', reference });

describe.each(Object.entries(databases))('on %s', (_name, openDatabase) => {
  async function setUp({ rate = 0, scopes = undefined, ...options } = {}) {
    const { location, store, transact } = await openDatabase();
    const proxy = await startFaultProxy({ target: api.url, seed: 6, rate });
    onTestFinished(proxy.close);
    const tenant = randomUUID();
    const client = {
      baseUrl: `${proxy.url}/v1`,
      headers: { authorization: `Bearer ${tenant}` },
      scope: tenant,
      idempotency: { retention: HOUR },
      retry: { baseDelay: 5, maxDelay: 100 },
      ...options,
    };
    const outbox = createOutbox(createClient({ ...client, store }), { scopes });
    onTestFinished(outbox.stop);

    const events = [];
    function startWorker() {
      const settings = JSON.stringify({ location, client, lease: 1500, scopes });
      const worker = spawnScript(new URL('outbox-worker.js', import.meta.url), settings);
      worker.child.on('message', (event) => event !== 'attempt' && events.push(event));
      return worker;
    }
    /** The references of the rows in the API's database, in order of arrival. */
    async function applied(table = 'payments', of: string = tenant): Promise<string[]> {
      const { rows } = await api.db.query(
        `select reference from ${table} where tenant = $1 order by arrival`,
        [of],
      );
      return rows.map(({ reference }) => reference);
    }
    const pay = (id: string, more = {}) => outbox.add('POST', 'payments', { id, json: payment(id), ...more });
    const emptied = () => until(async () => (await outbox.list({ state: 'pending', limit: 1 })).length === 0);
    return { tenant, transact, proxy, outbox, events, startWorker, applied, pay, emptied };
  }

  /** Holds the next payment once it is committed, before it is answered. */
  function holdAnswer() {
    const gate = createGate();
    api.hooks.afterCommit = gate.hook;
    onTestFinished(gate.release);
    return gate;
  }

  test(`${1000 * SOAK} entries in 50 lanes survive 20% faults and ${10 * SOAK} kills: none lost, doubled or out of order`, async () => {
    const { proxy, outbox, events, startWorker, applied, pay, emptied } = await setUp({
      rate: 0.2,
      timeout: 500,
    });
    const ids = Array.from({ length: 1000 * SOAK }, (_, index) => `${index}`);
    const laneOf = (id: string) => `${Number(id) % 50}`;
    for (const id of ids) await pay(id, { lane: laneOf(id) });

    // However fast the machine, there must be work left for the last worker to be killed at.
    const tail = createGate();
    const released = tail.hook();
    api.hooks.beforeTransaction = ({ reference }) => Number(reference) >= ids.length - 50 && released;
    onTestFinished(tail.release);

    const workers = [startWorker(), startWorker(), startWorker()];
    for (let kills = 0; kills < 10 * SOAK; kills++) {
      // Paced by progress, and only of a worker that is at work, so that each kill lands among sends.
      await until(() => events.length >= kills * 80);
      await nextMessage(workers[kills % 3].child);
      await workers[kills % 3].kill();
      workers[kills % 3] = startWorker();
    }
    tail.release();
    await emptied();

    const byLane = (list: string[]) => list.toSorted((a, b) => Number(laneOf(a)) - Number(laneOf(b)));
    expect(byLane(await applied())).toEqual(byLane(ids));
    expect(await outbox.list()).toEqual([]);
    expect(events.filter((event) => !event.delivered)).toEqual([]);
    expect(proxy.log.filter(({ replayed }) => replayed).length).toBeGreaterThan(50 * SOAK);
  }, 600_000);

  test(`${300 * SOAK} entries of 30 scopes survive 20% faults and ${3 * SOAK} kills: each once, in order, to its own tenant`, async () => {
    const { tenant, outbox, events, startWorker, applied, emptied } = await setUp({
      rate: 0.2,
      timeout: 500,
      scopes: 'all',
    });
    const scopes = Array.from({ length: 30 }, (_, index) => `${tenant}-${index}`);
    // Every scope has the same ids and lanes.
    const ids = Array.from({ length: 10 * SOAK }, (_, index) => `${index}`);
    const laneOf = (id: string) => Number(id) % 2;
    for (const id of ids) {
      const add = (scope: string) =>
        outbox
          .scope(scope)
          .add('POST', 'payments', { id, lane: `${laneOf(id)}`, json: payment(`${scope} ${id}`) });
      await Promise.all(scopes.map(add));
    }

    const tail = createGate();
    const released = tail.hook();
    api.hooks.beforeTransaction = ({ reference }) => reference.endsWith(` ${ids.at(-1)}`) && released;
    onTestFinished(tail.release);
    const workers = [startWorker(), startWorker()];
    for (let kills = 0; kills < 3 * SOAK; kills++) {
      await until(() => events.length >= kills * 80);
      await nextMessage(workers[kills % 2].child);
      await workers[kills % 2].kill();
      workers[kills % 2] = startWorker();
    }
    tail.release();
    await emptied();

    const byLane = (list: string[]) =>
      list.toSorted((a, b) => laneOf(a.split(' ')[1]) - laneOf(b.split(' ')[1]));
    for (const scope of scopes)
      expect(byLane(await applied('payments', scope))).toEqual(byLane(ids.map((id) => `${scope} ${id}`)));
    expect([await outbox.list(), events.filter((event) => !event.delivered)]).toEqual([[], []]);
  }, 600_000);

  test('a worker that is frozen past its lease and then resumed harms nothing', async () => {
    const { outbox, events, startWorker, applied, pay, emptied } = await setUp();
    for (const id of 'abc') await pay(id, { lane: 'lane' });
    const gate = holdAnswer();
    const { child } = startWorker();
    await gate.reached;
    child.kill('SIGSTOP');
    gate.release();
    outbox.start();
    await emptied();
    await outbox.stop();

    // The frozen worker still believes that it holds an entry with this id.
    await outbox.add('POST', 'payments', { id: 'a', json: { ...payment('refused'), amount: -1 } });
    await outbox.flush();
    child.kill('SIGCONT');
    child.send('stop');
    await until(() => events.some(({ stopped }) => stopped));

    expect(await applied()).toEqual(['a', 'b', 'c']);
    expect(await outbox.list()).toMatchObject([{ id: 'a', state: 'parked', attempts: 1 }]);
  });

  test('a worker that is killed mid-send and restarted after retention parks the entry', async () => {
    const { proxy, outbox, events, startWorker, applied, pay } = await setUp({
      idempotency: { retention: 3000 },
    });
    await pay('once');
    const gate = holdAnswer();
    const worker = startWorker();
    await gate.reached;
    await worker.kill();
    const killedAt = Date.now();
    gate.release();
    await until(() => Date.now() > killedAt + 3000);
    await api.db.query('delete from idempotency_records');

    startWorker();
    await until(() => events.length > 0);
    expect(events).toEqual([{ parked: 'once', reason: 'expired' }]);
    expect(await outbox.list()).toMatchObject([{ state: 'parked', outcome: 'unknown' }]);
    expect([await applied(), proxy.log.length]).toEqual([['once'], 1]);
  });

  test.each(['stopped', 'started'])(
    'only entries whose transaction commits are sent, by a %s outbox',
    async (state) => {
      const { transact, proxy, outbox, applied, pay, emptied } = await setUp();
      for (const end of ['rollBack', 'commit']) {
        const transaction = await transact();
        const options = { transaction: transaction.client, lane: 'lane' };
        const body = new FormData();
        body.set('reference', end);
        body.set('file', new File(['scan'], 'receipt.png'));
        await pay(end, options);
        if (state === 'started') outbox.start();
        await outbox.add('POST', 'receipts', { body, ...options });
        await outbox.flush();
        expect(proxy.log).toEqual([]);
        await transaction[end]();
      }
      if (state === 'stopped') await outbox.flush();
      await emptied();
      expect([await applied(), await applied('receipts'), proxy.log.length]).toEqual([
        ['commit'],
        ['commit'],
        2,
      ]);
    },
  );
});
