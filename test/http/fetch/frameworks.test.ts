import { Hono } from 'hono';
import { createClient } from 'surefetch';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, quickClient } from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

const nextSignal = (digest) => Object.assign(new Error('For the framework alone'), { digest });

/** What Next 16 and others throw to steer a render. */
describe.each([
  ["Next's redirect()", nextSignal('NEXT_REDIRECT;replace;/login;307;')],
  ["Next's notFound()", nextSignal('NEXT_HTTP_ERROR_FALLBACK;404')],
  ["Next's cookies() in a static build", nextSignal('DYNAMIC_SERVER_USAGE')],
  ["Next's cookies() in a prerender", nextSignal('HANGING_PROMISE_REJECTION')],
  ["React Router's redirect()", new Response(null, { status: 302, headers: { location: '/login' } })],
  ["SvelteKit's redirect()", { status: 303, location: '/login' }],
])('%s', (_, signal) => {
  const raise = () => Promise.reject(signal);

  test.each(['GET', 'POST'])('comes out of auth as it is, with no %s sent', async (method) => {
    const { fetch, seen } = fakeFetch(reply(204));
    await expect(quickClient({ fetch, auth: raise }).request(method, 'me')).rejects.toBe(signal);
    expect(seen).toEqual([]);
  });

  test("comes out of a read's fetch as it is, with no retry", async () => {
    const { fetch, seen } = fakeFetch(raise);
    await expect(quickClient({ fetch }).get('me')).rejects.toBe(signal);
    expect(seen).toHaveLength(1);
  });

  test('does not hide a write that is in doubt', async () => {
    const { fetch } = fakeFetch(() => Promise.reject(new TypeError('lost')), reply(401));
    const auth = ({ refresh }) => (refresh ? raise() : 'Bearer old');
    const error = await failureOf(quickClient({ fetch, auth, idempotency: true }).post('payments'));
    expect([error.outcome, error.cause]).toEqual(['unknown', signal]);
  });
});

test("an error that only carries a render's digest is an ordinary failure", async () => {
  const auth = () => Promise.reject(nextSignal('2718281828'));
  expect(await failureOf(quickClient({ auth }).get('me'))).toMatchObject({
    name: 'RequestError',
    attempts: 0,
  });
});

test('a read that succeeds reads no date and no random number, which would fail a prerender in Next', async () => {
  const api = quickClient({ fetch: fakeFetch(reply(200, 1)).fetch, auth: () => 'Bearer a' });
  onTestFinished(() => vi.restoreAllMocks());
  const spies = [vi.spyOn(Date, 'now'), vi.spyOn(Math, 'random'), vi.spyOn(crypto, 'randomUUID')];
  const data = await api.get('me');
  expect([data, ...spies.map(({ mock }) => mock.calls.length)]).toEqual([1, 0, 0, 0]);
});

describe('a relative baseUrl with no page', () => {
  const app = new Hono()
    .post('/api/echo', async ({ req, json }) =>
      json([req.query('a'), req.header('authorization'), await req.json()]),
    )
    .get('/api/orders', ({ req, json }) =>
      json(req.query('cursor') ? { data: [2], next_cursor: null } : { data: [1], next_cursor: 'c' }),
    );

  /** Like SvelteKit's: only a path is resolved against the request that is being served. */
  const serverFetch = async (path, init) => {
    expect(path).toMatch(/^\/api\//);
    const url = new URL(path, 'https://shop.test');
    return Object.defineProperty(await app.request(url, init), 'url', { value: url.href });
  };

  test.each([
    ['takes a path', serverFetch],
    ['takes only a Request', (request) => app.fetch(request)],
  ])('works with a fetch that %s', async (_, fetch) => {
    const api = createClient({ baseUrl: '/api', fetch, auth: () => 'Bearer a' });
    expect(await api.post('echo', { query: { a: 1 }, json: { b: 2 } })).toEqual(['1', 'Bearer a', { b: 2 }]);
    expect(await api.paginate('orders').toArray()).toEqual([1, 2]);
  });

  test('makes a client, so that a module can load on the server, and refuses only a call', async () => {
    const api = createClient({ baseUrl: '/api' });
    await expect(api.get('orders')).rejects.toThrow(/A relative one needs a page/);
  });
});

describe("a response header that throws when it is read, as in SvelteKit's load", () => {
  const guarded = (status, body) => () => {
    const response = Response.json(body, { status, headers: { etag: '"a"', 'retry-after': '3600' } });
    const get = response.headers.get.bind(response.headers);
    response.headers.get = (name) => {
      if (name !== 'etag') throw new Error(`Failed to get response header "${name}"`);
      return get(name);
    };
    return response;
  };

  test('is absent from a result, and sets no wait before a retry', async () => {
    const { fetch } = fakeFetch(guarded(503, {}), guarded(200, { id: 1 }));
    const { data, headers, attempts } = await quickClient({ fetch }).request('GET', 'me');
    expect({ data, attempts }).toEqual({ data: { id: 1 }, attempts: 2 });
    expect([...headers]).toEqual([['etag', '"a"']]);
  });

  test('is absent from a problem', async () => {
    const { fetch } = fakeFetch(guarded(404, { title: 'Gone' }));
    const error = await failureOf(quickClient({ fetch }).get('me'));
    expect(error).toMatchObject({ status: 404, title: 'Gone' });
    expect(error.headers.get('retry-after')).toBeNull();
  });
});
