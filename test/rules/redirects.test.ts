import { createClient, memoryStore } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { serve } from '../support/socket-server.js';

/** An API whose `/old` redirects to `/new`, on its own origin or on a CDN's. */
async function redirecting(status: number, { away = false } = {}) {
  const seen = [];
  const listener = ({ method, url, headers }, response) => {
    seen.push({ call: `${method} ${url}`, headers });
    if (url.startsWith('/old')) response.writeHead(status, { location: target, 'x-job': '7' }).end('Moved');
    else if (headers.range) response.writeHead(206, { 'content-range': 'bytes 2-3/4' }).end('cd');
    else response.writeHead(200, { 'content-type': 'application/json' }).end('{"id":1}');
  };
  const [home, cdn] = [await serve(listener), await serve(listener)];
  const target = `${away ? cdn.url : home.url}/new?signed=1`;
  const api = createClient({
    baseUrl: home.url,
    auth: () => 'Bearer a',
    idempotency: true,
    store: memoryStore(),
  });
  return { api, seen, home: home.url, target, calls: () => seen.map(({ call }) => call) };
}

describe('url', () => {
  test('is the one that was asked, with its query, when nothing redirects', async () => {
    const { api, home } = await redirecting(302);
    expect((await api.request('GET', 'new', { query: { a: 'b c' } })).url).toBe(`${home}/new?a=b%20c`);
  });

  test.each([
    ['GET', 301, {}],
    ['GET', 307, { away: true }],
    ['GET', 302, { options: { redirect: 'follow' } }],
    ['POST', 303, {}],
    ['POST', 303, { away: true, options: { intent: 'order' } }],
    ['PUT', 308, {}],
  ])('is the one that answered, after a %s got a %i with %j', async (method, status, { away, options }) => {
    const { api, target } = await redirecting(status, { away });
    expect(await api.request(method, 'old', options)).toMatchObject({ url: target, data: { id: 1 } });
  });
});

describe("redirect: 'manual'", () => {
  test.each([
    ...[300, 301, 302, 303, 307, 308].map((status) => ['GET', status, {}]),
    ['HEAD', 302, {}],
    ['POST', 307, { safe: true }],
    ['POST', 303, {}],
    ['POST', 303, { intent: 'order' }],
    ['DELETE', 303, {}],
  ])('resolves a %s that gets a %i with %j, and follows nothing', async (method, status, options) => {
    const { api, calls, home, target } = await redirecting(status);
    const result = await api.request(method, 'old', { redirect: 'manual', ...options });

    expect(result).toMatchObject({ status, url: `${home}/old`, data: undefined });
    expect(Object.fromEntries(result.headers)).toMatchObject({ location: target, 'x-job': '7' });
    expect(calls()).toEqual([`${method} /old`]);
  });

  test.each([301, 302, 307, 308])("rejects a write's %i, in doubt", async (status) => {
    const { api, calls } = await redirecting(status);
    const error = await failureOf(api.post('old', { redirect: 'manual' }));

    expect(error).toMatchObject({ status, outcome: 'unknown' });
    expect(calls()).toEqual(['POST /old']);
  });
});

test.each([301, 302, 303, 307, 308])('a range follows a %i to a CDN, and no secret does', async (status) => {
  const { api, seen } = await redirecting(status, { away: true });
  const selecting = { range: 'bytes=2-', 'if-range': '"v1"', accept: 'video/mp4' };
  const headers = { ...selecting, 'x-api-key': 'secret', cookie: 'session=secret' };

  expect(await api.request('GET', 'old', { headers, as: 'text' })).toMatchObject({ status: 206, data: 'cd' });
  expect(seen[1].headers).toMatchObject(selecting);
  expect(JSON.stringify(seen[1].headers)).not.toMatch(/secret|Bearer/);
});

test('a range that a plugin sets follows the redirect too', async () => {
  const { api } = await redirecting(302, { away: true });
  const plugin = {
    attempt({ headers }, next) {
      headers.set('range', 'bytes=2-');
      return next();
    },
  };
  expect(await api.get('old', { plugins: [plugin], as: 'text' })).toBe('cd');
});

test("a write's conditions and key do not go to the target of its 303", async () => {
  const { api, seen } = await redirecting(303);
  await api.put('old', { json: {}, headers: { 'if-match': '"v1"' } });

  expect(seen[0].headers).toHaveProperty('idempotency-key');
  expect(Object.keys(seen[1].headers).filter((name) => /^(if-|idempotency|content-)/.test(name))).toEqual([]);
});
