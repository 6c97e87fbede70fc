import { createClient } from 'surefetch';
import { afterEach, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch } from '../../support/fakes.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
afterEach(() => vi.unstubAllGlobals());

async function urlOf(path, options = {}) {
  const seen = answer(reply(204));
  await createClient({ baseUrl: BASE_URL }).get(path, options);
  return seen[0].url.href;
}

test.each([
  ['https://api.test/v1', 'orders', 'https://api.test/v1/orders'],
  ['https://api.test/v1/', '/orders', 'https://api.test/v1/orders'],
  ['https://api.test/v1//', '//orders/', 'https://api.test/v1/orders/'],
  ['https://api.test', 'orders', 'https://api.test/orders'],
  ['https://api.test/v1', '', 'https://api.test/v1'],
  ['https://api.test/v1', '?a=1', 'https://api.test/v1?a=1'],
  ['https://api.test/v1', 'orders:batch', 'https://api.test/v1/orders:batch'],
  ['https://api.test/v1', '//other.test/x', 'https://api.test/v1/other.test/x'],
  ['https://api.test/v1?version=2', 'orders?a=1', 'https://api.test/v1/orders?version=2&a=1'],
  ['https://api.test/v1?version=2', 'https://api.test/v1/x', 'https://api.test/v1/x?version=2'],
  [new URL('https://api.test/v1'), new URL('https://api.test/health'), 'https://api.test/health'],
])('baseUrl %s and path %s lead to %s', async (baseUrl, path, expected) => {
  expect(await urlOf(path, { baseUrl })).toBe(expected);
});

test('a baseUrl is the same for every call, whatever an earlier call or its owner did with it', async () => {
  const seen = answer(reply(204));
  const baseUrl = new URL('https://ann:secret@api.test/v1?key=k');
  const api = createClient({ baseUrl });
  await api.get('', { query: { page: 2 } });
  baseUrl.pathname = '/v2';
  await api.get('');
  expect(seen.map(({ url }) => `${url}`)).toEqual([`${BASE_URL}?key=k&page=2`, `${BASE_URL}?key=k`]);
  expect(seen[1].headers.get('authorization')).toBe(`Basic ${btoa('ann:secret')}`);
});

test('a relative baseUrl is resolved against the page', async () => {
  vi.stubGlobal('location', { href: 'https://shop.test/cart/view' });
  const { fetch, seen } = fakeFetch(reply(204));
  await createClient({ baseUrl: '/api', fetch }).get('orders');
  expect(seen[0].url.href).toBe('https://shop.test/api/orders');
});

test.each([
  [{ baseUrl: '/api' }, 'orders', /baseUrl/],
  [{}, 'orders', /baseUrl/],
  [{}, 'ftp://api.test/orders', /path/],
  [{ baseUrl: BASE_URL }, 'https://other.test/v1/orders', /baseUrl/],
  [{ baseUrl: BASE_URL }, 'http://api.test/v1/orders', /baseUrl/],
  [{ baseUrl: BASE_URL }, 'https://api.test@other.test/v1', /baseUrl/],
  [{ baseUrl: BASE_URL }, '../admin', /baseUrl/],
  [{ baseUrl: BASE_URL }, '%2e%2e/v1-admin', /baseUrl/],
])('with %j, the path %s is refused', async (options, path, message) => {
  const seen = answer(reply(204));
  const error = await failureOf(createClient(options).get(path));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toMatch(message);
  expect(seen).toEqual([]);
});

test.each([
  ['orders/{id}', { id: 'a/b?c#d e' }, 'orders/a%2Fb%3Fc%23d%20e'],
  ['orders/{id}', { id: '%2e%2e' }, 'orders/%252e%252e'],
  ['orders/{id}', { id: '$&' }, 'orders/%24%26'],
  ['{a}/{b}/{a}', { a: 0, b: 2n ** 63n }, '0/9223372036854775808/0'],
  ['{a}/{b}', { a: '{b}', b: 'x' }, '%7Bb%7D/x'],
  ['orders/{número}', { número: 7 }, 'orders/7'],
  ['orders?where={"a":1}', {}, 'orders?where={%22a%22:1}'],
  ['orders/{id}', { id: 1, org: 'spare' }, 'orders/1'],
  ['orders', { org: undefined }, 'orders'],
])('params fill %s, each as one segment', async (path, params, expected) => {
  expect(await urlOf(path, { params })).toBe(`${BASE_URL}/${expected}`);
});

test.each([
  ['files/{+path}', 'a/b #1.txt', 'files/a/b%20%231.txt'],
  ['files/{+path}', 'a?b=1/%2F/é\\', 'files/a%3Fb%3D1/%252F/%C3%A9%5C'],
  ['files/{+path}/meta', '.env/a..b/...', 'files/.env/a..b/.../meta'],
  ['files{+path}', '/a/b/', 'files/a/b/'],
  ['{+path}', 'https://other.test/a', 'https%3A//other.test/a'],
  ['files/{+path}/{path}', 'a/b', 'files/a/b/a%2Fb'],
])('%s keeps the slashes of %s, and encodes the rest', async (template, path, expected) => {
  expect(await urlOf(template, { params: { path } })).toBe(`${BASE_URL}/${expected}`);
});

test.each([undefined, '', '/', '..', '../admin', 'a/./b', 'a/..'])('{+path} rejects %j', async (path) => {
  await expect(urlOf('files/{+path}', { params: { path } })).rejects.toThrow(/^params\.path/);
});

test.each([
  ['/{+path}', '/other.test/a'],
  ['{+path}', '//other.test/a'],
])('on a page with no baseUrl, %s with %s stays on the origin', async (template, path) => {
  vi.stubGlobal('location', { href: 'https://shop.test/' });
  const { fetch, seen } = fakeFetch(reply(204));
  await createClient({ fetch }).get(template, { params: { path } });
  expect(seen[0].url.href).toBe('https://shop.test/other.test/a');
});

test.each(['a{/id}', 'a{?page,size}', 'a/{#part}', 'a/{path*}', 'a/{}', 'a/{my id}?b=1'])(
  'the unfilled braces of %s are a TypeError',
  async (path) => {
    const error = await failureOf(urlOf(path, { params: { id: 1, path: 'b' } }));
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toContain('which params cannot fill');
  },
);

test.each([undefined, null, '', '.', '..', Number.NaN, {}, '\ud800'])(
  'the param %j is refused',
  async (id) => {
    await expect(urlOf('orders/{id}', { params: { id } })).rejects.toThrow(/^params\.id/);
  },
);

test('a missing param is refused, and so is one that the path does not use', async () => {
  await expect(urlOf('orders/{id}')).rejects.toThrow(/^params\.id/);
  await expect(urlOf('orders', { params: { status: 'open' } })).rejects.toThrow(/^params\.status.*query/);
});

test.each([
  [{ tag: ['a', 'b', null], none: [] }, 'tag=a&tag=b'],
  [{ a: undefined, b: null, c: 0, d: false, e: '' }, 'c=0&d=false&e='],
  [{ since: new Date(0) }, 'since=1970-01-01T00%3A00%3A00.000Z'],
  [{ q: 'a+b &c=é' }, 'q=a%2Bb%20%26c%3D%C3%A9'],
  [new URLSearchParams('a=1&a=2'), 'a=1&a=2'],
])('the query %o is sent as %s', async (query, expected) => {
  expect(await urlOf('orders', { query })).toBe(`${BASE_URL}/orders?${expected}`);
});

test.each([new Map(), [() => 1], { a: Symbol() }, Number.NaN, new Date(Number.NaN)].map((value) => [value]))(
  'the query value %o is refused',
  async (filter) => {
    await expect(urlOf('orders', { query: { filter } })).rejects.toThrow(/^query\.filter/);
  },
);

test('query replaces the same name in the path, and leaves the rest as it was written', async () => {
  const url = await urlOf('orders?sig=a%2fb+c&flag&page=1', { query: { page: 2 } });
  expect(url).toBe(`${BASE_URL}/orders?sig=a%2fb+c&flag&page=2`);
});

test.each([
  ['ada:p%40ss%C3%A9', 'ada:p@ssé'],
  ['ada:100%u1234', 'ada:100%u1234'],
])('the userinfo %s becomes Basic auth', async (userinfo, expected) => {
  const seen = answer(reply(204));
  await createClient({ baseUrl: `https://${userinfo}@api.test` }).get('orders');
  expect(seen[0].url.href).toBe('https://api.test/orders');
  expect(seen[0].headers.get('authorization')).toBe(`Basic ${Buffer.from(expected).toString('base64')}`);
});
