import type { PageStyle } from 'surefetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { readAll, refusalOf, searchesOf, usePages } from './support.js';

const { pages } = usePages();

const afterLastId: PageStyle = (search) => ({
  seek(position) {
    const url = new URL(search.url);
    if (position) url.searchParams.set('since_id', position);
    return { ...search, url };
  },
  step: ({ items }) => (items.length > 0 ? { next: items.at(-1).id.toString() } : { end: 'no-next' }),
});

test('a style of your own paginates and resumes', async () => {
  const seen = pages([{ id: 1 }], [{ id: 2 }], [], []);
  expect(await readAll({ style: afterLastId })).toEqual([{ id: 1 }, { id: 2 }]);
  expect(await readAll({ style: afterLastId, from: '2' })).toEqual([]);
  expect(searchesOf(seen)).toEqual(['', '?since_id=1', '?since_id=2', '?since_id=2']);
});

test('its end is checked like any other', async () => {
  pages({ data: [{ id: 1 }], total: 2 }, { data: [], total: 2 });
  expect(await refusalOf(readAll({ style: afterLastId }))).toContain('total is above');
});

test('what its step throws is the cause of a PaginationError', async () => {
  pages([{}]);
  const error = await failureOf(readAll({ style: afterLastId }));
  expect(error).toMatchObject({ name: 'PaginationError', cause: expect.any(TypeError) });
});
