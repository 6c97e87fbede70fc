import { byCursor, byLink, byOffset, byPage } from 'surefetch';
import { expect, test } from 'vitest';
import { reply } from '../support/mock-api.js';
import { refusalOf, usePages, walk } from './walks.js';

const { pages } = usePages();

test.each([
  [{ nextPageToken: 'a' }, 'nextPageToken is set. Set style: byCursor'],
  [{ paging: { after: 7 } }, 'paging.after is set. Set style: byCursor'],
  [{ ContinuationToken: 'a' }, 'ContinuationToken is set. Set style: byCursor'],
  [{ next: '/orders?page=2' }, 'next is set. Set style: byLink'],
  [{ hasNextPage: true }, 'hasNextPage is true. Set style: byCursor'],
  [{ IsTruncated: true }, 'IsTruncated is true'],
  [{ has_more: true, next_cursor: null }, 'has_more is true'],
  [{ total: 2 }, 'total is above the 1 items seen. Set style: byOffset() or byPage()'],
  [{ meta: { totalCount: '2' } }, 'meta.totalCount is above'],
  [{ totalDocs: 2 }, 'totalDocs is above'],
  [{ '@odata.count': 2 }, '@odata.count is above'],
  [{ meta: { 'total-count': 2 } }, 'meta.total-count is above'],
  [{ total_pages: 2 }, 'total_pages is above the 1 pages seen'],
  [{ has_more: 1 }, 'has_more is true'],
  [{ hasMore: 'true' }, 'hasMore is true'],
])('a last page with %j fails, and names a style', async (members, message) => {
  pages({ data: [1], ...members });
  expect(await refusalOf(walk())).toContain(message);
});

test.each([
  { next: null, after: '', links: { next: { href: null } } },
  { has_more: false },
  { total: 1, total_pages: 1 },
  { no_more: true, filters: { baltimore: true, afternoon: 'x' } },
  { features: { nextDayPayout: true }, descriptions_truncated: true },
  { summary: { total: '49.50', total_amount: 4950 } },
  { data: [{ has_more: true, next: 'a', total: 9 }] },
  { next_cursor: null, next: 'a', total: 9 },
  { customer: { plan: { next_invoice: 'a', total: 9 } } },
])('a last page with %j ends the walk', async (members) => {
  pages({ data: [1], ...members });
  expect(await walk()).toHaveLength(1);
});

test('a total in X-Total-Count counts', async () => {
  pages(reply(200, [1], { 'x-total-count': '2' }));
  expect(await refusalOf(walk())).toContain('x-total-count is above');
});

test("GraphQL's flag counts, deep as it is", async () => {
  pages({ data: { orders: { nodes: [1], pageInfo: { hasNextPage: true } } } });
  expect(await refusalOf(walk({ items: 'data.orders.nodes' }))).toContain(
    'data.orders.pageInfo.hasNextPage is true',
  );
});

test.each(
  Object.entries({
    byCursor: byCursor({ next: () => null }),
    byLink: byLink(),
    byOffset: byOffset(),
    byPage: byPage(),
  }),
)('a true flag fails the last page under %s', async (_name, style) => {
  pages({ data: [], has_more: true });
  expect(await refusalOf(walk({ style }))).toContain('has_more is true');
});

test('a total that has grown meanwhile does not fail a walk that has followed links', async () => {
  pages(reply(200, { data: [1], total: 2 }, { link: '<?page=2>; rel=next' }), { data: [2], total: 3 });
  expect(await walk({ style: byLink() })).toEqual([1, 2]);
});

test('a function for next is trusted over a total', async () => {
  pages({ data: [1], total: 9 });
  expect(await walk({ style: byCursor({ next: (body) => body.next_cursor }) })).toEqual([1]);
});

test('a total is held against the items of all pages', async () => {
  pages({ data: [1, 2], next_cursor: 'a', total: 3 }, { data: [3], total: 3 });
  expect(await walk()).toEqual([1, 2, 3]);
});

const inJson = (after) => ({
  method: 'POST',
  json: { page: { after } },
  style: byCursor({ in: 'json', param: 'page.after' }),
});

test.each([{ from: 'a' }, { query: { cursor: 'a' } }, inJson('a')])(
  'a walk that begins midway is not held to the total: %j',
  async (options) => {
    pages({ data: [9], total: 9 });
    expect(await walk(options)).toEqual([9]);
  },
);

test.each([{ query: { cursor: '' } }, inJson(null)])(
  'a blank first cursor is not midway: %j',
  async (options) => {
    pages({ data: [1], total: 9 });
    expect(await refusalOf(walk(options))).toContain('total is above');
  },
);
