import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

const api = createClient({
  baseUrl: `${BASE_URL}?v=1&lang=de`,
  arrayFormat: 'indices',
  query: { lang: 'en', tag: ['a', 'b'] },
});

async function queryOf(client, path: string, query?: object) {
  const seen = answer(reply(204));
  await client.get(path, { query });
  return decodeURIComponent(seen[0].url.search);
}

test.each([
  ['orders', undefined, '?v=1&lang=en&tag[0]=a&tag[1]=b'],
  ['orders?lang=fr', undefined, '?v=1&tag[0]=a&tag[1]=b&lang=fr'],
  ['orders?lang=fr', { lang: 'it' }, '?v=1&tag[0]=a&tag[1]=b&lang=it'],
  ['orders', { tag: ['c'] }, '?v=1&lang=en&tag[0]=c'],
  ['orders', new URLSearchParams('tag=c'), '?v=1&lang=en&tag=c'],
])("a client's query ranks above baseUrl's, and below %s with %o", async (path, query, expected) => {
  expect(await queryOf(api, path, query)).toBe(expected);
});

test.each([[undefined], [null], [[]]])("a call's %j removes a name, for that call only", async (tag) => {
  expect(await queryOf(api, 'orders', { tag })).toBe('?v=1&lang=en');
  expect(await queryOf(api, 'orders')).toContain('tag[0]=a');
});

test("a call's undefined leaves the names of the path and of baseUrl, which may be filters", async () => {
  const query = { status: undefined, v: undefined, tag: undefined };
  expect(await queryOf(api, 'orders?status=open', query)).toBe('?v=1&lang=en&status=open');
});

test('extend adds, replaces and removes names, and leaves its parent as it was', async () => {
  const child = api.extend({ query: { lang: 'fr', tag: undefined, page: 1 } }).extend({ timeout: 5000 });
  expect(await queryOf(child, 'orders')).toBe('?v=1&lang=fr&page=1');
  expect(await queryOf(api, 'orders')).toBe('?v=1&lang=en&tag[0]=a&tag[1]=b');
});

test("a client's query is copied and checked when the client is created", async () => {
  const query = { lang: 'en' };
  const client = createClient({ query });
  query.lang = 'changed';
  expect(await queryOf(client, `${BASE_URL}/orders`)).toBe('?lang=en');
  expect(() => createClient({ query: { lang: new Map() } })).toThrow(/^query\.lang must be/);
});

test("an error does not show a client's query, even if the server quotes it", async () => {
  const seen = answer(reply(403, { title: 'Bad key top-secret' }));
  const error = await failureOf(api.extend({ query: { key: 'top-secret' } }).get('orders'));
  expect(seen[0].url.searchParams.get('key')).toBe('top-secret');
  expect(error.status).toBe(403);
  expect(error.stack + error.url).not.toContain('top-secret');
});
