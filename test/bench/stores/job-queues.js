// Queues on PostgreSQL that make the same POSTs. Each gives `fill(jobs)`, `start(onSent)`, which gives the
// function that stops it, and `unfinished`: SQL for the jobs that are not yet recorded as done.
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { expectEqual, repeat, time } from '../measure.js';

/** The outbox's default. */
export const CONCURRENCY = 8;

/** A slow server takes each of these times equally often. */
export const SLOW_MS = { least: 5, most: 35 };

async function surefetch({ pool, url, scopes = 1, claimed }) {
  const [{ createOutbox }, { postgresStore }, { createClient }] = await Promise.all(
    ['outbox', 'postgres', 'node'].map((name) => import(`../../../dist/${name}.js`)),
  );
  const idempotency = { retention: 24 * 3600_000 };
  const store = postgresStore(pool);
  await store.migrate();
  const api = createClient({ baseUrl: url, store, idempotency });
  const adder = createOutbox(api, { scopes: 'all' });
  const add = ({ path, json }, index) => adder.scope(`tenant-${index % scopes}`).add('POST', path, { json });
  return {
    fill: (jobs) => repeat(jobs.length, (index) => add(jobs[index], index), 8),
    start(onSent) {
      const onDelivered = ({ data }) => onSent(data);
      const outbox = createOutbox(api, {
        scopes: 'all',
        concurrency: claimed,
        onDelivered,
        onError: fail,
      });
      outbox.start();
      return outbox.stop;
    },
    unfinished: 'surefetch_outbox',
  };
}

/**
 * `work` polls at most twice a second, so this fetches by hand. The `loops` share the `claimed` jobs. With two,
 * one batch is sent while the other is stored.
 */
async function pgBoss({ pool, url, claimed, loops }) {
  const { default: PgBoss } = await import('pg-boss');
  const post = await posterTo(url);
  const db = { executeSql: (text, values) => pool.query(text, values) };
  const boss = await new PgBoss({ db, supervise: false, schedule: false }).on('error', fail).start();
  await boss.createQueue('post');

  async function work(onSent) {
    for (;;) {
      const jobs = await boss.fetch('post', { batchSize: claimed / loops });
      if (jobs.length === 0) return;
      await Promise.all(jobs.map(async (job) => onSent(await post(job.data))));
      const ids = jobs.map(({ id }) => id);
      await boss.complete('post', ids);
    }
  }
  return {
    fill: (jobs) => boss.insert(jobs.map((job) => ({ name: 'post', data: { ...job, key: randomUUID() } }))),
    start(onSent) {
      const working = repeat(loops, () => work(onSent), loops);
      return () => working;
    },
    unfinished: "pgboss.job WHERE state <> 'completed'",
  };
}

async function posterTo(url) {
  const { request } = await import('undici');
  return async ({ key, path, json }) => {
    const headers = { 'content-type': 'application/json', 'idempotency-key': `"${key}"` };
    const answer = await request(`${url}/${path}`, { method: 'POST', headers, body: JSON.stringify(json) });
    expectEqual('the status', answer.statusCode, 200);
    return answer.body.json();
  };
}

function fail(error) {
  console.error(error);
  process.exit(1);
}

const QUEUES = { surefetch, 'pg-boss': pgBoss };

/** A stride that shares no factor with the number of times gives each in turn, well mixed. */
const delayOf = (n) => SLOW_MS.least + ((n * 12) % (SLOW_MS.most - SLOW_MS.least + 1));

const jobsOf = ({ count, isSlow }) =>
  Array.from({ length: count }, (_, n) => ({
    path: isSlow ? `orders?delay=${delayOf(n)}` : 'orders',
    json: { amount: n, currency: 'EUR', reference: `${n}` },
  }));

async function open({ name, ...settings }, databaseUrl) {
  const pool = new pg.Pool({ connectionString: databaseUrl });
  return { pool, queue: await QUEUES[name]({ pool, ...settings }) };
}

/** It has a process of its own, so that adding warms up no code for the worker. */
export async function fill(subject) {
  const { pool, queue } = await open(subject, subject.databaseUrl);
  await queue.fill(jobsOf(subject));
  await pool.query('VACUUM ANALYZE');
}

/** The rate of a running process: one that has already worked off the same backlog once. */
export async function drainTwice({ databaseUrls, ...subject }) {
  await drain(subject, databaseUrls[0]);
  return { rate: await drain(subject, databaseUrls[1]) };
}

/** Deliveries a second, from the start of the worker until the database has recorded the last one. */
async function drain(subject, databaseUrl) {
  const { count } = subject;
  const { pool, queue } = await open(subject, databaseUrl);
  const isDone = async () => (await pool.query(`SELECT FROM ${queue.unfinished} LIMIT 1`)).rowCount === 0;
  await pool.query('CHECKPOINT');
  await repeat(CONCURRENCY, () => pool.query('SELECT pg_sleep(0.05)'), CONCURRENCY);

  let sent = 0;
  /** @type {Promise<() => unknown>} */
  let starting;
  const ms = await time(async () => {
    await new Promise((resolve) => {
      starting = queue.start((data) => data.id && ++sent === count && resolve());
    });
    while (!(await isDone())) await setTimeout(1);
  });
  await (await starting)();
  await pool.end();
  expectEqual('the count sent', sent, count);
  return (1000 * count) / ms;
}
