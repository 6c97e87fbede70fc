import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { postgresStore } from 'surefetch/postgres';
import { expect, onTestFinished, test, vi } from 'vitest';
import { range } from '../../features/outbox/setup.js';
import { openPool, usePostgres } from '../../stores/postgres-backend.js';
import { nextMessage, spawnScript } from '../../stores/processes.js';
import { FAULTS, startFaultProxy } from '../../support/fault-proxy.js';
import { startKeylessApi } from '../../support/keyless-api.js';
import { buildRelease } from '../../support/release.js';

const WORKER = new URL('outbox-keyless-worker.js', import.meta.url);
const CONCURRENCY = 8;
const KILLS = 10;
const LAG_MS = 300;
/** The search's lag, and room for a busy machine to pass a request on. */
const WITHIN_MS = LAG_MS + 4000;

const postgres = usePostgres();
const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 280_000, interval: 20 });

async function setUp(count: number, options = {}) {
  const vendor = await startKeylessApi({ lagMs: LAG_MS });
  const proxy = await startFaultProxy({ target: vendor.url });
  onTestFinished(() => proxy.close().then(vendor.close));
  const location = await postgres.createDatabase();
  const client = { baseUrl: proxy.url, scope: 'acme', retry: { baseDelay: 5, maxDelay: 100 }, ...options };
  const outbox = createOutbox(createClient({ ...client, store: postgresStore(openPool(location)) }));
  const ids = range(count).map(String).sort();
  for (const id of ids) await outbox.add('POST', 'shipments', { id, json: { reference: id } });

  /** Runs two workers until nothing is pending, and kills them in turn as they send. Gives their events. */
  async function workThroughKills(settings: { lease: number; within?: number }) {
    const events = [];
    function startWorker() {
      const worker = spawnScript(WORKER, JSON.stringify({ location, client, ...settings }));
      worker.child.on('message', (event) => event !== 'attempt' && events.push(event));
      return worker;
    }
    const isEmptied = async () => (await outbox.stats()).pending === 0;
    const workers = [startWorker(), startWorker()];
    for (let kills = 0; kills < KILLS; kills++) {
      await until(() => events.length >= kills * 50);
      await nextMessage(workers[kills % 2].child);
      await workers[kills % 2].kill();
      workers[kills % 2] = startWorker();
    }
    await until(isEmptied);
    await Promise.all(workers.map(({ kill }) => kill()));
    await proxy.idle();
    return events;
  }
  const shipped = () => vendor.shipments.map(({ reference }) => reference).sort();
  return { vendor, proxy, location, client, outbox, ids, workThroughKills, shipped };
}

test('two workers that are killed in turn deliver 1,000 entries through 20% faults, each once', async () => {
  const { vendor, proxy, outbox, ids, workThroughKills, shipped } = await setUp(1000, { timeout: 1000 });
  // Checks go through the same faults, so some are slow and some throw.
  proxy.set({ rate: 0.2, seed: 20, faults: [...FAULTS, 'late-request'] });
  const events = await workThroughKills({ lease: 3000, within: WITHIN_MS });

  expect(shipped()).toEqual(ids);
  expect(await outbox.list()).toEqual([]);
  expect(events.filter((event) => !event.delivered)).toEqual([]);
  // An answer that was cut short proves the write, and has no data.
  for (const { delivered, data } of events.filter((event) => event.data))
    expect(data).toEqual(vendor.shipments.find(({ reference }) => reference === delivered));
  expect(proxy.log.filter(({ method }) => method === 'GET').length).toBeGreaterThan(100);
  expect(proxy.log.filter(({ key }) => key)).toEqual([]);
}, 300_000);

test('with no reconcile, none is doubled, and only those in doubt are parked', async () => {
  const { proxy, outbox, ids, workThroughKills, shipped } = await setUp(1000);
  const faults = ['drop-request', 'drop-response', 'late-request', '429', '503'];
  const lastFaults = new Map();
  const resentInDoubt = [];
  const isDoubtful = (id: string) => ![undefined, '429'].includes(lastFaults.get(id));
  proxy.set({
    pick({ body }) {
      const { reference } = JSON.parse(`${body}`);
      if (isDoubtful(reference)) resentInDoubt.push(reference);
      lastFaults.set(reference, faults[proxy.log.length % 25]);
      return lastFaults.get(reference);
    },
  });
  // On a busy machine, a short timeout or lease would put others in doubt.
  await workThroughKills({ lease: 10_000 });

  const parked = await outbox.list();
  const parkedIds = parked.map(({ id }) => id);
  expect(resentInDoubt).toEqual([]);
  expect(shipped()).toEqual([...new Set(shipped())]);
  expect([...new Set([...shipped(), ...parkedIds])].sort()).toEqual(ids);
  expect(new Set(parked.map(({ reason, outcome }) => `${reason}, ${outcome}`))).toEqual(
    new Set(['unconfirmed, unknown']),
  );
  expect(parkedIds).toEqual(expect.arrayContaining(ids.filter(isDoubtful)));
  // The rest were in a killed worker's slots.
  expect(parkedIds.filter((id) => !isDoubtful(id)).length).toBeLessThanOrEqual(KILLS * CONCURRENCY);
}, 300_000);

test('a 0.2.0 worker on the same store sends none of them, and they can be revived', async () => {
  const { proxy, location, client, outbox, ids, shipped } = await setUp(20);
  await outbox.add('PATCH', 'shipments', { id: 'named', json: { reference: 'named' }, intent: 'ship' });
  const release = await buildRelease();
  onTestFinished(release.remove);
  const script = `
    import pg from 'pg';
    import { createClient } from 'surefetch';
    import { createOutbox } from 'surefetch/outbox';
    import { postgresStore } from 'surefetch/postgres';
    const { location, client } = JSON.parse(process.argv[1]);
    const store = postgresStore(new pg.Pool({ connectionString: location, allowExitOnIdle: true }));
    const outbox = createOutbox(createClient({ ...client, store, idempotency: { retention: 3600_000 } }));
    console.log(JSON.stringify(await outbox.flush()));`;
  const args = ['--input-type=module', '--eval', script, JSON.stringify({ location, client })];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: release.folder });
  expect(JSON.parse(stdout)).toEqual({ delivered: 0, pending: 0, parked: 21 });
  expect(proxy.log).toEqual([]);

  for (const { id } of await outbox.list()) await outbox.retry(id);
  expect(await outbox.flush()).toEqual({ delivered: 21, pending: 0, parked: 0 });
  expect(shipped()).toEqual([...ids, 'named']);
});
