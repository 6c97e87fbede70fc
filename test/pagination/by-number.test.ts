import { byOffset, byPage } from 'surefetch';
import { expect, test } from 'vitest';
import { api, collect, refusalOf, searchesOf, usePages, walk } from './walks.js';

const { pages } = usePages();

test.each([
  ['byOffset()', { style: byOffset() }, 'offset', [0, 2, 3, 5]],
  ['byOffset({ param })', { style: byOffset({ param: 'skip' }) }, 'skip', [0, 2, 3, 5]],
  ['byOffset() from a saved position', { style: byOffset(), from: '10' }, 'offset', [10, 12, 13, 15]],
  ['byPage()', { style: byPage() }, 'page', [1, 2, 3, 4]],
  ['byPage({ param, first })', { style: byPage({ param: 'p', first: 0 }) }, 'p', [0, 1, 2, 3]],
  ['byPage() from a saved position', { style: byPage(), from: '7' }, 'page', [7, 8, 9, 10]],
])('%s goes on past short pages until an empty one', async (_name, options, param, positions) => {
  const seen = pages([1, 2], [3], [4, 5], []);
  expect(await walk({ ...options, query: { limit: 50 } })).toEqual([1, 2, 3, 4, 5]);
  expect(searchesOf(seen)).toEqual(positions.map((position) => `?limit=50&${param}=${position}`));
});

test("starts at the caller's own offset, and gives the next as a string", async () => {
  pages([1, 2], []);
  const all = await collect(api.paginate('orders', { style: byOffset(), query: { offset: 10 } }).pages());
  expect(all.map(({ next }) => next)).toEqual(['12', null]);
});

test.each([
  ['offset', byOffset()],
  ['page', byPage()],
])('the same page twice in a row fails, and names %s', async (param, style) => {
  pages([1], [2], [1], [1]);
  const items = [];
  expect(await refusalOf(collect(api.paginate('orders', { style }), items))).toContain(`ignore "${param}"`);
  expect(items).toEqual([1, 2, 1]);
});

test('compares pages that hold a BigInt', async () => {
  pages([1], [2], []);
  expect(await walk({ style: byOffset(), parseJson: (text) => JSON.parse(text).map(BigInt) })).toEqual([
    1n,
    2n,
  ]);
});
