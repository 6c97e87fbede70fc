import { setTimeout } from 'node:timers/promises';
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { postgresStore } from 'surefetch/postgres';
import { expect, onTestFinished, test, vi } from 'vitest';
import { range } from '../../features/outbox/setup.js';
import { openPool, usePostgres } from '../../stores/postgres-backend.js';
import { spawnScript } from '../../stores/processes.js';
import { HOUR } from '../../stores/samples.js';
import { serve } from '../../support/socket-server.js';

const PATIENTLY = { timeout: 60_000, interval: 20 };

/** Whatever a sick scope waits for outlasts the test, so a worker that waits with it cannot pass. */
const LONG_WAITS = { timeout: HOUR, deadline: HOUR, retry: { baseDelay: HOUR, maxDelay: HOUR } };

const postgres = usePostgres();

/** What the server does with a sick scope's request. */
const sicknesses = {
  hang() {},
  'get a 503': (response) => response.writeHead(503).end(),
  'are cut off': (response) => response.destroy(),
  'get a 429': (response) => response.writeHead(429, { 'retry-after': '3600' }).end(),
  'hang in auth': undefined,
};

test.each([
  [20, 'hang'],
  [20, 'hang in auth'],
  [60, 'get a 503'],
  [60, 'are cut off'],
  [60, 'get a 429'],
])('while %i of 100 scopes %s, the entries of the others do not wait for them', async (count, sickness) => {
  const scopes = range(100).map((index) => `tenant-${100 + index}`);
  // The sick ones come first, by name and by age.
  const [sick, healthy] = [scopes.slice(0, count), scopes.slice(count)];
  const arrived = [];
  const { url } = await serve((request, response) => {
    const scope = request.headers.authorization;
    if (sick.includes(scope)) return sicknesses[sickness](response);
    arrived.push(`${scope}${request.url}`);
    response.writeHead(204).end();
  });
  const tried = new Set();
  function auth({ scope }) {
    tried.add(scope);
    return sickness === 'hang in auth' && sick.includes(scope) ? new Promise<never>(() => {}) : scope;
  }
  const store = postgresStore(openPool(await postgres.createDatabase()));
  const api = createClient({ baseUrl: url, store, auth, idempotency: { retention: HOUR }, ...LONG_WAITS });
  const worker = createOutbox(api, { scopes: 'all' });
  onTestFinished(() => worker.stop({ signal: AbortSignal.abort() }));
  // Another process would add them, and so the worker has to find them in the store.
  const adder = createOutbox(api, { scopes: 'all' });
  const addTo = (some: string[], path: string) =>
    Promise.all(some.map((scope) => adder.scope(scope).add('POST', path)));
  async function expectToArrive(path: string) {
    await vi.waitFor(
      () => expect(arrived.toSorted()).toEqual(healthy.map((scope) => `${scope}/${path}`)),
      PATIENTLY,
    );
    arrived.length = 0;
  }

  for (const index of range(10)) await addTo(sick, `backlog-${index}`);
  await addTo(healthy, 'first');
  worker.start();
  await expectToArrive('first');
  await vi.waitUntil(() => tried.size === 100, PATIENTLY);
  await addTo(healthy, 'second');
  await expectToArrive('second');
});

test('a worker that is killed in mid-backlog leaves in doubt only what was in flight', async () => {
  const [answered, inFlight] = [[], []];
  let isHanging = true;
  const { url } = await serve((request, response) => {
    const id = request.url.slice(1);
    if (isHanging && answered.length >= 200) return inFlight.push(id);
    answered.push(id);
    response.writeHead(204).end();
  });
  const location = await postgres.createDatabase();
  const retention = 3000;
  const client = { baseUrl: url, scope: 'acme', idempotency: { retention } };
  const outbox = createOutbox(createClient({ ...client, store: postgresStore(openPool(location)) }));
  const ids = range(400).map(String);
  for (const id of ids) await outbox.add('POST', id, { id });

  const worker = spawnScript(
    new URL('outbox-worker.js', import.meta.url),
    JSON.stringify({ location, client, lease: retention }),
  );
  await vi.waitUntil(() => inFlight.length >= 8, PATIENTLY);
  await worker.kill();
  await setTimeout(retention);
  isHanging = false;

  await vi.waitUntil(async () => (await outbox.flush()).pending === 0, PATIENTLY);
  expect(inFlight).toHaveLength(8);
  const parked = await outbox.list();
  expect(parked.map(({ id, reason }) => `${id} ${reason}`).sort()).toEqual(
    inFlight.map((id) => `${id} expired`).sort(),
  );
  expect([...answered, ...inFlight].sort()).toEqual(ids.sort());
});
