// Queues on PostgreSQL that make the same POSTs. Each gives `fill(bodies)`, `start(onSent)`, which gives the
// function that stops it, and `unfinished`: SQL for the jobs that are not yet recorded as done.
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { expectEqual, repeat, time } from '../measure.js';

export const CONCURRENCY = 24;

async function surefetch({ pool, url, scopes }) {
  const [{ createOutbox }, { postgresStore }, { createClient }] = await Promise.all(
    ['outbox', 'postgres', 'node'].map((name) => import(`../../../dist/${name}.js`)),
  );
  const idempotency = { retention: 24 * 3600_000 };
  const store = postgresStore(pool);
  await store.migrate();
  const api = createClient({ baseUrl: url, store, idempotency });
  const adder = createOutbox(api, { scopes: 'all' });
  const add = (json, index) => adder.scope(`tenant-${index % scopes}`).add('POST', 'orders', { json });
  return {
    fill: (bodies) => repeat(bodies.length, (index) => add(bodies[index], index), 8),
    start(onSent) {
      const onDelivered = ({ data }) => onSent(data);
      const outbox = createOutbox(api, {
        scopes: 'all',
        concurrency: CONCURRENCY,
        onDelivered,
        onError: fail,
      });
      outbox.start();
      return outbox.stop;
    },
    unfinished: 'surefetch_outbox',
  };
}

async function graphileWorker({ pool, url }) {
  const { Logger, run, runMigrations } = await import('graphile-worker');
  const post = await posterTo(url);
  // It would otherwise print a line for each job.
  const options = { pgPool: pool, logger: new Logger(() => () => {}), noHandleSignals: true };
  await runMigrations(options);
  return {
    fill: (bodies) =>
      pool.query("SELECT graphile_worker.add_job('post', job) FROM json_array_elements($1) job", [
        JSON.stringify(bodies.map(jobOf)),
      ]),
    async start(onSent) {
      const taskList = { post: async (job) => onSent(await post(job)) };
      const runner = await run({ ...options, concurrency: CONCURRENCY, taskList });
      return () => runner.stop();
    },
    unfinished: 'graphile_worker._private_jobs',
  };
}

/** `work` polls at most twice a second, so this fetches by hand. One batch is sent while another is stored. */
async function pgBoss({ pool, url, batchSize }) {
  const [{ default: PgBoss }, { default: PQueue }] = await Promise.all([
    import('pg-boss'),
    import('p-queue'),
  ]);
  const post = await posterTo(url);
  const db = { executeSql: (text, values) => pool.query(text, values) };
  const boss = await new PgBoss({ db, supervise: false, schedule: false }).on('error', fail).start();
  await boss.createQueue('post');
  const slots = new PQueue({ concurrency: CONCURRENCY });

  async function work(onSent) {
    for (;;) {
      const jobs = await boss.fetch('post', { batchSize });
      if (jobs.length === 0) return;
      await slots.addAll(jobs.map((job) => async () => onSent(await post(job.data))));
      const ids = jobs.map(({ id }) => id);
      await boss.complete('post', ids);
    }
  }
  return {
    fill: (bodies) => boss.insert(bodies.map((body) => ({ name: 'post', data: jobOf(body) }))),
    start(onSent) {
      const working = Promise.all([work(onSent), work(onSent)]);
      return () => working;
    },
    unfinished: "pgboss.job WHERE state <> 'completed'",
  };
}

/** The POSTs alone, from memory, which no queue that sends them that way can beat. */
async function noQueue({ url, count }) {
  const post = await posterTo(url);
  const jobs = bodiesOf(count).map(jobOf);
  return {
    start(onSent) {
      const sending = repeat(jobs.length, async (index) => onSent(await post(jobs[index])), CONCURRENCY);
      return () => sending;
    },
    unfinished: 'generate_series(1, 0)',
  };
}

const jobOf = (json) => ({ key: randomUUID(), json });

async function posterTo(url) {
  const { request } = await import('undici');
  return async ({ key, json }) => {
    const headers = { 'content-type': 'application/json', 'idempotency-key': `"${key}"` };
    const answer = await request(`${url}/orders`, { method: 'POST', headers, body: JSON.stringify(json) });
    expectEqual('the status', answer.statusCode, 200);
    return answer.body.json();
  };
}

function fail(error) {
  console.error(error);
  process.exit(1);
}

const QUEUES = { surefetch, 'graphile-worker': graphileWorker, 'pg-boss': pgBoss, none: noQueue };

const bodiesOf = (count) =>
  Array.from({ length: count }, (_, n) => ({ amount: n, currency: 'EUR', reference: `${n}` }));

async function open({ name, ...settings }, databaseUrl) {
  // graphile-worker asks for a connection for each job in flight, and keeps one more to listen on.
  const pool = new pg.Pool({ connectionString: databaseUrl, max: CONCURRENCY + 1 });
  return { pool, queue: await QUEUES[name]({ pool, ...settings }) };
}

/** It has a process of its own, so that adding warms up no code for the worker. */
export async function fill({ databaseUrl, ...subject }) {
  const { pool, queue } = await open(subject, databaseUrl);
  await queue.fill?.(bodiesOf(subject.count));
  await pool.query('VACUUM ANALYZE');
}

/** The rates for a new process's first backlog, and for the same backlog once it has done that. */
export async function drainTwice({ databaseUrls, ...subject }) {
  return { first: await drain(subject, databaseUrls[0]), second: await drain(subject, databaseUrls[1]) };
}

/** Deliveries a second, from the start of the worker until the database has recorded the last one. */
async function drain(subject, databaseUrl) {
  const { count } = subject;
  const { pool, queue } = await open(subject, databaseUrl);
  const isDone = async () => (await pool.query(`SELECT FROM ${queue.unfinished} LIMIT 1`)).rowCount === 0;
  await pool.query('CHECKPOINT');
  await repeat(CONCURRENCY, () => pool.query('SELECT pg_sleep(0.05)'), CONCURRENCY);

  let sent = 0;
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
