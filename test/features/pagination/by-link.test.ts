import { byLink } from 'surefetch';
import { expect, test } from 'vitest';
import { BASE_URL, reply } from '../../support/mock-api.js';
import { api, collect, readAll, refusalOf, usePages } from './support.js';

const { pages } = usePages();
const style = byLink();
const linking = (url: string, rel = 'next', body: unknown = [1]) =>
  reply(200, body, { link: `<${url}>; rel="${rel}"` });

test("follows the server's URL as it is, anywhere on the origin", async () => {
  const next = 'https://api.test/other/{id}?b=a+b%20c,d&a=%7e&a';
  const seen = pages(linking(next), [2]);
  expect(await readAll({ style, query: { status: 'open' } })).toEqual([1, 2]);
  expect(seen.map(({ url }) => url.href)).toEqual([`${BASE_URL}/orders?status=open`, new URL(next).href]);
});

test('resolves a relative link against the URL that responded', async () => {
  const seen = pages(reply(307, undefined, { location: '/v2/orders' }), linking('?page=2'), [2]);
  await readAll({ style });
  expect(seen[2].url.href).toBe('https://api.test/v2/orders?page=2');
});

test("sends the base URL's query and userinfo with each page, and keeps them out of next", async () => {
  const seen = pages(linking('/v1/orders?page=2'), [2]);
  const baseUrl = 'https://ann:pw@api.test/v1?key=k';
  const [{ next }] = await collect(api.paginate('orders', { style, baseUrl }).pages());
  expect(next).toBe(`${BASE_URL}/orders?page=2`);
  expect([seen[1].url.search, seen[1].headers.get('authorization')]).toEqual([
    '?key=k&page=2',
    `Basic ${btoa('ann:pw')}`,
  ]);
});

test.each([
  'https://other.test/orders',
  '//other.test/orders',
  'http://other.test/orders',
  'http://api.test:8080/v1',
  'https://api.test:8443/v1',
])('rejects a link to %s, another origin', async (url) => {
  const seen = pages(linking(url));
  expect(await refusalOf(readAll({ style }))).toContain('another origin');
  expect(seen).toHaveLength(1);
});

test.each([
  ['https://api.test', 'http://api.test'],
  ['https://api.test', 'HTTP://API.test:80'],
  ['https://api.test', 'http://api.test:443'],
  ['https://api.test:8443', 'http://api.test:8443'],
])('pagination of %s sends a link to %s over https, and saves it so', async (baseUrl, origin) => {
  const seen = pages(linking(`${origin}/orders?page=2`), [2]);
  const [{ next }] = await collect(api.paginate('orders', { style, baseUrl }).pages());
  expect([next, seen[1].url.href]).toEqual(Array(2).fill(`${baseUrl}/orders?page=2`));
});

test.each([2, 'mailto:a@api.test', { url: '/orders' }])('rejects %j as a link', async (next) => {
  pages({ data: [1], next });
  expect(await refusalOf(readAll({ style: byLink({ next: 'next' }) }))).toContain('not a URL');
});

test('rejects a link back to the first page before any item comes twice', async () => {
  const seen = pages(linking('?page=2'), linking(`${BASE_URL}/orders`));
  expect(await refusalOf(readAll({ style }))).toContain('seen before');
  expect(seen).toHaveLength(2);
});

test('an unrelated Link header does not hide a cursor in the body', async () => {
  pages(linking('/docs', 'help', { data: [1], next_cursor: 'a' }));
  expect(await refusalOf(readAll({ style }))).toContain('byCursor');
});

test('pagination that begins after a previous page is not held to the total', async () => {
  pages(linking('?page=8', 'prev', { items: [9], total_count: 9 }));
  expect(await readAll({ style, query: { page: 9 } })).toEqual([9]);
});
