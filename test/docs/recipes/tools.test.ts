import { createHmac } from 'node:crypto';
import { appendFile, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { http } from 'msw';
import { createClient } from 'surefetch';
import { paginated, problem } from 'surefetch/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withCsrf } from '../../../docs/examples/recipes/csrf.js';
import { etagCache } from '../../../docs/examples/recipes/etag-cache.js';
import { exportOrders } from '../../../docs/examples/recipes/export.js';
import { after, before } from '../../../docs/examples/recipes/from-ky.js';
import { hmac } from '../../../docs/examples/recipes/signing.js';
import { oauth } from '../../../docs/examples/recipes/token-refresh.js';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, QUICK, reply, useMockApi } from '../../support/mock-api.js';

const { server, answer } = useMockApi();
const api = createClient({ baseUrl: BASE_URL, retry: QUICK, idempotency: true });
const ORDERS = ['a', 'é', 'c', 'd', 'e'].map((id) => ({ id }));
const orders = paginated(ORDERS, { pageSize: 2 });
const serveOrders = (resolver) => server.use(http.get(`${BASE_URL}/orders`, resolver));

test('token refresh spends each refresh token once, for all the calls that need it', async () => {
  const spent = [];
  let valid = 'a1';
  answer(({ url, headers, text }) => {
    if (url.pathname !== '/token')
      return reply(headers.get('authorization') === `Bearer ${valid}` ? 200 : 401, 'ok')();
    const round = spent.push(new URLSearchParams(text).get('refresh_token'));
    return Response.json({ access_token: `a${round}`, refresh_token: `r${round}` });
  });
  const client = api.extend({
    auth: oauth('https://api.test/token', { access_token: 'a0', refresh_token: 'r0' }),
  });
  expect(await Promise.all([client.get('a'), client.post('b'), client.get('c')])).toEqual(['ok', 'ok', 'ok']);
  valid = 'a2';
  await client.get('d');
  expect(spent).toEqual(['r0', 'r1']);
});

describe('a CSRF token', () => {
  /** A server that takes only the last token it issued. */
  function serveSession() {
    const session = { issued: 0, valid: '', accepted: [] };
    const seen = answer(({ method, url, headers }) => {
      if (url.pathname === '/v1/csrf') {
        session.valid = `t${++session.issued}`;
        return Response.json({ token: session.valid });
      }
      if (method === 'GET') return Response.json([]);
      if (headers.get('x-csrf-token') !== session.valid)
        return problem(403, { type: 'csrf-token-invalid' })();
      return Response.json(session.accepted.push(url.pathname));
    });
    return { session, seen };
  }

  test('is fetched for the first write, and never for a read', async () => {
    const { session, seen } = serveSession();
    const client = withCsrf(api);
    await client.get('orders');
    expect([session.issued, seen[0].headers.has('x-csrf-token')]).toEqual([0, false]);
    await client.post('a');
    await client.post('b');
    expect(session).toMatchObject({ issued: 1, accepted: ['/v1/a', '/v1/b'] });
  });

  test('is renewed once for all the writes that find it stale, and each is applied once', async () => {
    const { session } = serveSession();
    const client = withCsrf(api);
    await client.post('a');
    session.valid = '';
    await Promise.all(['b', 'c', 'd'].map((path) => client.post(path)));
    expect([session.issued, session.accepted.toSorted()]).toEqual([2, ['/v1/a', '/v1/b', '/v1/c', '/v1/d']]);
  });

  test('is not renewed for another 403', async () => {
    const seen = answer(reply(200, { token: 't' }), reply(403, { type: 'forbidden' }));
    expect((await failureOf(withCsrf(api).post('a'))).type).toBe('forbidden');
    expect(seen).toHaveLength(2);
  });
});

test('the ETag cache gives no parsed JSON to a call that wants text', async () => {
  answer(({ headers }) => (headers.has('if-none-match') ? reply(304) : reply(200, [1], { etag: '"1"' }))());
  const cached = api.extend({ plugins: [etagCache()] });
  expect([await cached.get('stock'), await cached.get('stock', { as: 'text' })]).toEqual([[1], '[1]']);
});

describe('signing', () => {
  const client = api.extend({ auth: hmac('secret') });
  const form = new FormData();
  form.set('file', new Blob([new Uint8Array([0, 255])]));

  test.each([
    ['GET', { query: { q: 'a b' } }],
    ['POST', { json: { name: 'é' } }],
    ['PATCH', { body: form }],
  ])('covers what the server receives in each attempt of a %s', async (method, options) => {
    const seen = answer(reply(503), reply(204));
    await client.request(method, 'things', options);
    const expected = seen.map(({ url, headers, bytes }) =>
      createHmac('sha256', 'secret')
        .update(`${headers.get('x-time')}\n${method}\n${url}\n${headers.get('idempotency-key') ?? ''}\n`)
        .update(bytes)
        .digest('hex'),
    );
    expect(seen.map(({ headers }) => headers.get('x-signature'))).toEqual([expected[0], expected[1]]);
  });

  test('sends no stream', async () => {
    const seen = answer(reply(204));
    const error = await failureOf(client.post('things', { body: new Blob(['x']).stream() }));
    expect([error.cause.message, seen]).toEqual(['A stream cannot be signed.', []]);
  });
});

test.each([0, 1, 2])(
  'an export that stops mid-write after %i pages resumes there, and stays finished',
  async (done) => {
    const folder = await mkdtemp(join(tmpdir(), 'surefetch-export-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const file = join(folder, 'orders.ndjson');
    let requests = 0;
    serveOrders((info) => (requests++ === done ? problem(400)() : orders(info)));

    await failureOf(exportOrders(api, file));
    await appendFile(file, '{"id":"half a li');
    await exportOrders(api, file);
    await exportOrders(api, file);
    expect(await readFile(file, 'utf8')).toBe(ORDERS.map((order) => `${JSON.stringify(order)}\n`).join(''));
    expect(requests).toBe(4);
  },
);

test('a call moved from ky sends the same request and gives the same data', async () => {
  const seen = answer(reply(201, { id: 'o1' }));
  expect([await before(BASE_URL, { a: 1 }), await after(BASE_URL, { a: 1 })]).toEqual([
    { id: 'o1' },
    { id: 'o1' },
  ]);
  expect(seen.map(({ method, url, text }) => `${method} ${url} ${text}`)).toEqual(
    Array(2).fill(`POST ${BASE_URL}/orders?notify=true {"a":1}`),
  );
});
