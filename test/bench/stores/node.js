import { setImmediate, setTimeout } from 'node:timers/promises';
import Database from 'libsql';
import pg from 'pg';
import { createClient, memoryStore } from '../../../dist/node.js';
import { createOutbox } from '../../../dist/outbox.js';
import { postgresStore } from '../../../dist/postgres.js';
import { sqliteStore } from '../../../dist/sqlite.js';
import { expectEqual, MB, repeat, time } from '../measure.js';
import { addSlow, clientOf, deliver, WORKLOADS } from './workloads.js';

const OPENERS = {
  memory: ({ size }) => ({ store: memoryStore(), fill: (_, add) => repeat(size, add) }),
  SQLite({ at, size }) {
    const db = new Database(at);
    db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    async function fill(_, add) {
      db.exec('PRAGMA synchronous = OFF');
      await repeat(size, add);
      db.exec('PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(TRUNCATE)');
    }
    return { store: sqliteStore(db), fill };
  },
  Postgres({ at, size }) {
    // With no idle timeout, any timer is the outbox's.
    const pool = new pg.Pool({ connectionString: at, idleTimeoutMillis: 0 });
    async function fill(_, add) {
      await repeat(size, add, 4);
      // Autovacuum would do this by itself, in the middle of a measurement.
      await pool.query('VACUUM ANALYZE');
    }
    return { store: postgresStore(pool), fill, pool };
  },
};

const open = (place) => ({ ...OPENERS[place.kind](place), size: place.size, createClient });

export function runWorkload({ name, places, input }) {
  return WORKLOADS[name](places.map(open), input);
}

/** The heap of a new worker in the middle of a queue that has been filled. */
export async function measureHeap({ place, url, batch }) {
  let heap;
  await deliver(clientOf(open(place), url), batch, () => {
    globalThis.gc();
    heap = process.memoryUsage().heapUsed / MB;
  });
  return heap;
}

export function addSlowEntries({ place, url, count }) {
  return addSlow(createOutbox(clientOf(open(place), url)), count);
}

/** One of `workers` processes that share a queue. */
export async function work({ place, url, workers }) {
  const subject = open(place);
  const api = clientOf(subject, url);
  const outbox = createOutbox(api, { concurrency: 4 });
  await repeat(4, () => outbox.stats(), 4);
  await api.get('gather', { query: { count: workers } });
  let delivered;
  const ms = await time(async () => {
    ({ delivered } = await outbox.flush());
  });
  return { delivered, ms };
}

/**
 * How long the healthy ones of 100 scopes wait, until each has had an entry delivered: `first` from the worker's
 * start, behind the backlogs of the `sick` ones, and `later` from being added elsewhere once those have had `sickMs`.
 */
export async function measureSickScopes({ place, url, sick, query, backlog, sickMs }) {
  const api = clientOf(open(place), url);
  const adder = createOutbox(api, { scopes: 'all' });
  const add = (index, options) => adder.scope(`tenant-${100 + index}`).add('POST', 'orders', options);
  const addHealthy = () => repeat(100 - sick, (index) => add(sick + index), 4);
  await repeat(sick * backlog, (index) => add(index % sick, { query }), 4);
  await addHealthy();

  let delivered = 0;
  const worker = createOutbox(api, { scopes: 'all', onDelivered: () => delivered++ });
  async function secondsUntil(count, begin) {
    const ms = await time(async () => {
      await begin();
      while (delivered < count) await setTimeout(5);
    });
    return ms / 1000;
  }
  const first = await secondsUntil(100 - sick, worker.start);
  await setTimeout(sickMs);
  const later = await secondsUntil(2 * (100 - sick), addHealthy);
  await worker.stop({ signal: AbortSignal.abort() });
  expectEqual('the count left', (await worker.stats()).pending, sick * backlog);
  return { first, later };
}

/** Given `scopes`, it is a worker for all, and each of that many has had one entry delivered and one parked. */
export async function measureIdle({ place, url, idleMs, scopes = 0 }) {
  const subject = open(place);
  const api = clientOf(subject, url, { headers: { 'x-refuse': '/idle/refused' } });
  const outbox = createOutbox(api, scopes ? { scopes: 'all' } : {});
  for (const path of ['orders', 'refused'])
    await repeat(scopes, (index) => outbox.scope(`tenant-${index}`).add('POST', path), 4);
  const { delivered, parked } = await outbox.flush();
  expectEqual('the counts delivered and parked', `${delivered} ${parked}`, `${scopes} ${scopes}`);
  let queries = 0;
  outbox.start();
  // Its first look at the store is not idling.
  await setTimeout(500);
  subject.pool.on('acquire', () => queries++);
  await setTimeout(idleMs);
  await outbox.stop();
  await setImmediate();
  const timers = process.getActiveResourcesInfo().filter((type) => type === 'Timeout').length;
  return { rate: (1000 * queries) / idleMs, timers };
}
