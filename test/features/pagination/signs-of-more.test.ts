import { byCursor, byLink, byOffset, byPage } from 'surefetch';
import { expect, test } from 'vitest';
import { readAll, refusalOf, usePages } from './support.js';

const { pages } = usePages();

test("GraphQL's flag counts, deep as it is", async () => {
  pages({ data: { orders: { nodes: [1], pageInfo: { hasNextPage: true } } } });
  expect(await refusalOf(readAll({ items: 'data.orders.nodes' }))).toContain(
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
  expect(await refusalOf(readAll({ style }))).toContain('has_more is true');
});

test('a function for next is trusted over a total', async () => {
  pages({ data: [1], total: 9 });
  expect(await readAll({ style: byCursor({ next: (body) => body.next_cursor }) })).toEqual([1]);
});

test('a total is held against the items of all pages', async () => {
  pages({ data: [1, 2], next_cursor: 'a', total: 3 }, { data: [3], total: 3 });
  expect(await readAll()).toEqual([1, 2, 3]);
});

const inJson = (after) => ({
  method: 'POST',
  json: { page: { after } },
  style: byCursor({ in: 'json', param: 'page.after' }),
});

test.each([{ from: 'a' }, { query: { cursor: 'a' } }, inJson('a')])(
  'pagination that begins midway is not held to the total: %j',
  async (options) => {
    pages({ data: [9], total: 9 });
    expect(await readAll(options)).toEqual([9]);
  },
);

test.each([{ query: { cursor: '' } }, inJson(null)])(
  'a blank first cursor is not midway: %j',
  async (options) => {
    pages({ data: [1], total: 9 });
    expect(await refusalOf(readAll(options))).toContain('total is above');
  },
);
