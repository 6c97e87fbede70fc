import fc from 'fast-check';
import { byCursor, createClient } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, reply } from '../../support/mock-api.js';
import { api, collect, readAll, refusalOf, searchesOf, usePages } from './support.js';

const { pages } = usePages();
const IN_JSON = { method: 'POST', style: byCursor({ in: 'json' }) };
const BIG = '9007199254740993';

test.each([null, undefined, ''])('a next_cursor of %j ends the list', async (end) => {
  pages({ data: [1], next_cursor: 'a' }, { data: [2], next_cursor: end });
  expect(await readAll()).toEqual([1, 2]);
});

test('an empty page with a cursor continues, and so does a cursor of 0', async () => {
  const seen = pages({ data: [], next_cursor: 0 }, { data: null, next_cursor: 'b' }, { data: [1] });
  expect(await readAll()).toEqual([1]);
  expect(searchesOf(seen)).toEqual(['', '?cursor=0', '?cursor=b']);
});

test('every page repeats the filters of the base URL, the path and query', async () => {
  const seen = pages({ data: [1], next_cursor: 'a' }, { data: [2] });
  const options = { baseUrl: `${BASE_URL}?v=2`, query: { tag: ['x', 'y'], cursor: 'start' } };
  await api.paginate('orders?sort=id', options).toArray();
  expect(searchesOf(seen)).toEqual(['start', 'a'].map((at) => `?v=2&sort=id&tag=x&tag=y&cursor=${at}`));
});

test('a cursor in JSON joins the filters and leaves the original as it was', async () => {
  const seen = pages({ data: [1], next_cursor: 'a' }, { data: [2] });
  const json = { q: 'x', page: { size: 1 } };
  await readAll({ method: 'POST', json, style: byCursor({ in: 'json', param: 'page.after' }) });
  expect(seen.map(({ text }) => JSON.parse(text))).toEqual([json, { q: 'x', page: { size: 1, after: 'a' } }]);
  expect([json, searchesOf(seen)]).toEqual([{ q: 'x', page: { size: 1 } }, ['', '']]);
});

test.each(['query', 'json'] as const)(
  'any cursor returns as it came, in the %s, also through from',
  async (place) => {
    const style = byCursor({ in: place, more: 'more' });
    const awkward = ['', 'a+b/c==', '%2F %', '&x=1#y', '{id}', 'number:5', 'string:', '5', 5, -1.5, '\n'];
    const returnsAsItCame = fc.asyncProperty(
      fc.oneof(fc.string({ unit: 'binary' }), fc.integer()),
      async (cursor) => {
        const seen = pages({ data: [1], next_cursor: cursor, more: true }, { data: [2] }, { data: [2] });
        const [{ next }] = await collect(api.paginate('orders', { method: 'POST', style }).pages());
        await readAll({ method: 'POST', style, from: next });
        const sent = seen
          .slice(1)
          .map(({ url, text }) => (text ? JSON.parse(text).cursor : url.searchParams.get('cursor')));
        expect(sent).toEqual(Array(2).fill(place === 'json' ? cursor : `${cursor}`));
      },
    );
    await fc.assert(returnsAsItCame, { seed: 1, numRuns: 25, examples: awkward.map((cursor) => [cursor]) });
  },
);

describe('a numeric cursor past 2^53', () => {
  const big = () => new Response(`{"data":[1],"next_cursor":${BIG}}`);
  const parseJson = (text) => ({
    ...JSON.parse(text),
    ...(text.includes(BIG) && { next_cursor: BigInt(BIG) }),
  });

  test('fails, and names parseJson', async () => {
    pages(big);
    expect(await refusalOf(readAll())).toContain('parseJson');
  });

  test('keeps its digits with parseJson', async () => {
    const seen = pages(big, { data: [2] }, big, { data: [2] });
    await readAll({ parseJson });
    await readAll({ ...IN_JSON, parseJson, stringifyJson: ({ cursor }) => `${typeof cursor} ${cursor}` });
    expect([seen[1].url.search, seen[3].text]).toEqual([`?cursor=${BIG}`, `bigint ${BIG}`]);
  });
});

test.each([{ id: 1 }, true, ['a']])('a cursor of %j fails', async (cursor) => {
  pages({ data: [1], next_cursor: cursor });
  expect(await refusalOf(readAll())).toContain('no string or number');
});

test.each([[{ id: { S: 'a' } }], [[17, 'b']]])(
  'in JSON, a cursor of %j returns as it came',
  async (cursor) => {
    const seen = pages({ data: [1], next_cursor: cursor }, { data: [2], next_cursor: {} });
    expect(await readAll(IN_JSON)).toEqual([1, 2]);
    expect(JSON.parse(seen[1].text)).toEqual({ cursor });
  },
);

describe('empty pages that each have a new cursor', () => {
  function serve(isEmpty: (page: number) => boolean, last: number) {
    let page = 0;
    const fetch = async () =>
      Response.json({ data: isEmpty(++page) ? [] : [page], next_cursor: page < last ? page : null });
    return { list: createClient({ fetch }).paginate(BASE_URL), requests: () => page };
  }

  test('fail pagination after 1,000 in a row', async () => {
    const { list, requests } = serve(() => true, Infinity);
    expect(await refusalOf(list.toArray())).toContain('1000 empty pages in a row');
    expect(requests()).toBe(1000);
  });

  test('are counted afresh after a page with items', async () => {
    expect(await serve((page) => page !== 1000, 1002).list.toArray()).toEqual([1000]);
  });
});

describe('a cursor seen before', () => {
  test('fails however long ago it was, and stays out of the error', async () => {
    pages(...['secret', 'b', 'c', 'secret'].map((next_cursor, id) => ({ data: [id], next_cursor })));
    const items = [];
    const error = await failureOf(collect(api.paginate('orders'), items));
    expect(error).toMatchObject({
      name: 'PaginationError',
      url: `${BASE_URL}/orders`,
      outcome: 'not-applied',
    });
    expect(error.message + JSON.stringify(error)).not.toContain('secret');
    expect(items).toEqual([0, 1, 2]);
  });

  test.each([{ from: 'a' }, { query: { cursor: 'a' } }, { ...IN_JSON, json: { cursor: 'a' } }])(
    'includes the one that pagination began at: %j',
    async (options) => {
      pages({ data: [1], next_cursor: 'a' });
      expect(await refusalOf(readAll(options))).toContain('seen before');
    },
  );
});

describe('more', () => {
  const style = byCursor({ more: 'has_more' });

  test('false ends the list, whatever else the page shows', async () => {
    pages({ data: [1], has_more: false, next_cursor: 'a', has_next: true, total: 9 });
    expect(await readAll({ style })).toEqual([1]);
  });

  test('may be read from a header, where false is text', async () => {
    const page = (more) => reply(200, { data: [1], next_cursor: more }, { 'x-more': more });
    pages(page('true'), page('false'));
    const more = (_, { headers }) => headers.get('x-more');
    expect(await readAll({ style: byCursor({ more }) })).toEqual([1, 1]);
  });

  test('true with no cursor fails', async () => {
    pages({ data: [1], has_more: true, next_cursor: null });
    expect(await refusalOf(readAll({ style }))).toContain('Check `next`');
  });

  test('left out ends the list, unless a true flag shows that it is misspelt', async () => {
    pages({ data: [1], next_cursor: 'a' }, { data: [1], next_cursor: 'a', hasMore: true });
    expect(await readAll({ style })).toEqual([1]);
    expect(await refusalOf(readAll({ style }))).toContain('hasMore is true');
  });
});

test('a selector that throws is the cause of a PaginationError', async () => {
  pages({ data: [1] });
  const error = await failureOf(readAll({ style: byCursor({ next: (body) => body.meta.next }) }));
  expect(error).toMatchObject({ name: 'PaginationError', cause: expect.any(TypeError) });
});

test('a selector is not asked about a 204', async () => {
  pages(reply(204));
  expect(await readAll({ style: byCursor({ next: (body) => body.meta.next }) })).toEqual([]);
});
