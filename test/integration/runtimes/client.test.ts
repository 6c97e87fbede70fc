import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { seedOrders } from '../../support/reference-api/index.js';
import { serve } from '../../support/socket-server.js';
import { useBackend } from './backend.js';
import { useProject } from './project.js';
import { bun, deno, startWorker, workerd } from './runtimes.js';

const project = useProject();
const newBackend = useBackend();
const json = { amount: 1200, currency: 'EUR', reference: 'A' };

describe.each([
  // Only Bun gives a code by which a refused connection can be told from a broken one.
  { name: 'Bun', runtime: bun, refused: 'not-applied' },
  { name: 'Deno', runtime: deno, refused: 'unknown' },
  { name: 'workerd', runtime: workerd, refused: 'unknown' },
])('$name', ({ runtime, refused }) => {
  const run = async (scenario, input) => (await runtime(project, scenario, input)).result;
  const call = async (options, ...request) => (await run('calls', { options, calls: [request] }))[0];

  test('a keyed payment is retried through lost answers with one key, and charged once', async () => {
    const { proxy, options, applied } = await newBackend();
    proxy.play('drop-response', 'cut-body', 'stall', '429');
    const result = await call(options, 'POST', 'payments', { json, timeout: 2000, retry: { limit: 10 } });

    expect(result).toMatchObject({ status: 201, replayed: true, data: json });
    expect(proxy.log.length).toBeGreaterThanOrEqual(5);
    expect(new Set(proxy.log.map(({ key }) => key))).toEqual(new Set([`"${result.idempotencyKey}"`]));
    expect(await applied()).toEqual(['A']);
  });

  /** Sends a write over a reused connection, which `breakOff` ends once the server has the request. */
  async function writeAndLoseAnswer(method, options, breakOff) {
    let deliveries = 0;
    const { url, server } = await serve((request, response) => {
      if (request.method === 'GET') return response.end();
      deliveries++;
      request.resume().on('end', () => breakOff(response, server));
    });
    const calls = [
      ['GET', 'a'],
      [method, 'a', options],
    ];
    const [, error] = await run('calls', { options: { baseUrl: url, idempotency: false }, calls });
    return { error, deliveries };
  }

  test.each([{ json }, {}])(
    'a POST of %j with no key is sent once when its connection drops',
    async (body) => {
      expect(await writeAndLoseAnswer('POST', body, (response) => response.destroy())).toMatchObject({
        deliveries: 1,
        error: { name: 'NetworkError', outcome: 'unknown', attempts: 1 },
      });
    },
  );

  test.each(['POST', 'PUT', 'DELETE'])('a %s to a server that then dies is left in doubt', async (method) => {
    const die = (_, server) => server.close().closeAllConnections();
    expect(await writeAndLoseAnswer(method, { json }, die)).toMatchObject({
      deliveries: 1,
      error: { name: 'NetworkError', outcome: 'unknown' },
    });
  });

  test.each(['PUT', 'DELETE'])(
    'a %s whose answer was dropped is never refused for a hidden copy',
    async (method) => {
      let deliveries = 0;
      const dropThenRefuse = (response) =>
        deliveries++ === 0 ? response.destroy() : response.writeHead(412).end();
      const { error } = await writeAndLoseAnswer(method, { json, retry: false }, dropThenRefuse);
      expect(error.outcome).toBe('unknown');
    },
  );

  test('a form is resent as the same request', async () => {
    const { proxy, options, applied } = await newBackend();
    proxy.play('drop-response');
    expect(await run('upload', { options })).toMatchObject({ replayed: true, data: { size: 7 } });
    expect(await applied()).toEqual(['R']);
  });

  test('a problem has its class, its extensions and its field errors', async () => {
    const { options } = await newBackend();
    expect(await run('overspend', { options })).toEqual({
      matches: true,
      outcome: 'not-applied',
      extensions: { balance: 1_000_000 },
    });
    expect(await call(options, 'POST', 'payments', { json: { ...json, amount: -1 } })).toMatchObject({
      status: 422,
      fieldErrors: [{ path: ['amount'] }],
    });
  });

  test('a walk through faults sees each order once', async () => {
    const { db, tenant, proxy, options } = await newBackend();
    await seedOrders(db, { tenant, count: 350 });
    proxy.play('pass', 'drop-request', 'cut-body', 'pass', '503');
    const ids = (await run('walk', { options })).map(({ id }) => id);

    const { rows } = await db.query('select id from orders where tenant = $1 order by created_at, id', [
      tenant,
    ]);
    expect(ids).toEqual(rows.map(({ id }) => id));
  });

  test(`a refused connection is ${refused}, and logging it shows no secret`, async () => {
    const { url, close } = await serve(() => {});
    await close();
    const { result, logged } = await runtime(project, 'logFailure', { options: { baseUrl: url } });

    expect(result).toMatchObject({ name: 'NetworkError', outcome: refused, attempts: 4 });
    expect(logged).toContain(`POST ${url}/payments failed on the network`);
    expect(logged).not.toContain('hush');
  });

  test('logging a problem that echoes the request shows no secret', async () => {
    const { url } = await serve((request, response) => {
      response
        .writeHead(400, { 'x-echo': request.url })
        .end(JSON.stringify({ detail: request.url, echo: request.url }));
    });
    const { logged } = await runtime(project, 'logFailure', { options: { baseUrl: url } });

    expect(logged).toContain(`POST ${url}/payments`);
    expect(logged).not.toContain('hush');
  });

  test('a redirect to another origin drops the credentials, and a gzipped answer is read', async () => {
    const other = await serve(({ headers }, response) => {
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(JSON.stringify(headers)));
    });
    const { url } = await serve((_, response) => response.writeHead(302, { location: other.url }).end());
    const { data } = await call(
      { baseUrl: url, scope: 'hush', headers: { 'x-api-key': 'hush' } },
      'GET',
      'a',
    );

    expect(data.host).toBe(new URL(other.url).host);
    expect(JSON.stringify(data)).not.toContain('hush');
  });
});

test('requests to one Worker that overlap on an intent charge once', async () => {
  const { options, applied } = await newBackend();
  const worker = await startWorker(project);
  const input = { options, calls: [['POST', 'payments', { json, intent: 'pay:A' }]] };
  const results = (await Promise.all(Array.from({ length: 5 }, () => worker.run('calls', input)))).flat();

  expect(results.map(({ replayed }) => replayed).sort()).toEqual([false, true, true, true, true]);
  expect(await applied()).toEqual(['A']);
});
