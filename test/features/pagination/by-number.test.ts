import fc from 'fast-check';
import { byOffset, byPage } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { reply } from '../../support/mock-api.js';
import { api, collect, pasted, readAll, refusalOf, searchesOf, usePages } from './support.js';

const { answer, pages } = usePages();
const NONE = undefined;

test.each([
  ['byOffset()', { style: byOffset() }, 'offset', [NONE, 2, 3, 5]],
  ['byOffset({ param })', { style: byOffset({ param: 'skip' }) }, 'skip', [NONE, 2, 3, 5]],
  ['byOffset() from a saved position', { style: byOffset(), from: '10' }, 'offset', [10, 12, 13, 15]],
  ['byPage()', { style: byPage() }, 'page', [NONE, 2, 3, 4]],
  ['byPage() with a page in the query', { style: byPage(), query: { page: 1 } }, 'page', [1, 2, 3, 4]],
  [
    'byPage() from a first page that no server defaults to',
    { style: byPage({ first: 2 }) },
    'page',
    [2, 3, 4, 5],
  ],
  ['byPage({ param, first })', { style: byPage({ param: 'p', first: 0 }) }, 'p', [NONE, 1, 2, 3]],
  ['byPage() from a saved position', { style: byPage(), from: '7' }, 'page', [7, 8, 9, 10]],
])('%s continues past short pages until an empty one', async (_name, options, param, positions) => {
  const seen = pages([1, 2], [3], [4, 5], []);
  expect(await readAll({ ...options, query: { limit: 50, ...options.query } })).toEqual([1, 2, 3, 4, 5]);
  expect(searchesOf(seen)).toEqual(
    positions.map((position) => `?limit=50${position === NONE ? '' : `&${param}=${position}`}`),
  );
});

test("starts at the caller's own offset, and returns the next as a string", async () => {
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
  expect(await readAll({ style: byOffset(), parseJson: (text) => JSON.parse(text).map(BigInt) })).toEqual([
    1n,
    2n,
  ]);
});

const upTo = (length: number) => Array.from({ length }, (_, index) => index);

/** Responds to each request with the body for its number in `param`. */
const serve = (param: string, bodyAt: (position: number | undefined) => unknown) =>
  answer(({ url }) =>
    Response.json(bodyAt(url.searchParams.has(param) ? Number(url.searchParams.get(param)) : undefined)),
  );

describe.each([
  ['byOffset', byOffset],
  ['byPage', byPage],
])('%s', (_name, by) => {
  test('ends where `more` is false, whatever else the page shows', async () => {
    pages({ data: [1], on: true, has_more: false }, { data: [2], on: false, has_more: true, total: 9 });
    expect(await readAll({ style: by({ more: 'on' }) })).toEqual([1, 2]);
  });

  test('ends where a `more` that earlier pages had is left out', async () => {
    pages({ data: [1], on: true }, { data: [2] });
    expect(await readAll({ style: by({ more: 'on' }) })).toEqual([1, 2]);
  });

  test('is not truncated by a misspelt `more`', async () => {
    pages({ data: [1], on: true }, { data: [2], on: false }, { data: [] });
    expect(await readAll({ style: by({ more: 'no' }) })).toEqual([1, 2]);
  });

  test.each([
    { hasMore: false },
    { isLast: true },
    { meta: { has_next_page: false } },
    { next: null, total: 2 },
  ])('asks for nothing after a page with %j', async (end) => {
    pages({ data: [1] }, { data: [2], ...end });
    expect(await readAll({ style: by() })).toEqual([1, 2]);
  });

  test.each([{ next_cursor: null }, { total: 1 }, { next: null, count: 1 }])(
    'continues after a page with %j',
    async (end) => {
      pages({ data: [1], ...end }, { data: [2], ...end }, { data: [] });
      expect(await readAll({ style: by() })).toEqual([1, 2]);
    },
  );

  const WHOLE = [
    { data: [1, 2], total: 3 },
    { data: [3], total: 3 },
  ];

  test.each([400, 404, 416])('ends on a %i once the total is reached', async (status) => {
    pages(...WHOLE, reply(status));
    expect(await readAll({ style: by() })).toEqual([1, 2, 3]);
  });

  test.each([
    ['one page', [{ data: [1, 2, 3], total: 3 }], {}],
    ['a total in a header', [[1, 2], [3]].map((body) => reply(200, body, { 'x-wp-total': '3' })), {}],
    ['prefetch', WHOLE, { prefetch: true }],
  ])('ends on a 400 past the total, with %s', async (_, bodies, options) => {
    pages(...bodies, reply(400));
    expect(await readAll({ style: by(), ...options })).toEqual([1, 2, 3]);
  });

  test.each([
    ['another status', WHOLE, 403, {}],
    ['a total that is an estimate', WHOLE, 400, { total: 'estimate' }],
    ['a total that is not reached', WHOLE.slice(0, 1), 400, {}],
    ['short pages', [[1, 2], [3], [4]].map((data) => ({ data, total: 5 })), 400, {}],
    ['no total', [{ data: [1, 2] }], 404, {}],
    ['a total that is a lower bound', [{ data: [1, 2], total: { value: 2, relation: 'gte' } }], 400, {}],
    ["a count that may be the page's own", [{ data: [1, 2], count: 2 }], 400, {}],
  ])('fails on a rejected page after %s', async (_, bodies, status, options) => {
    pages(...bodies, reply(status));
    await expect(readAll({ style: by(), ...options })).rejects.toMatchObject({ status });
  });

  test('fails where a flag ends it short of the total', async () => {
    pages({ data: [1], total: 9 }, { data: [2], total: 9, hasMore: false });
    expect(await refusalOf(readAll({ style: by() }))).toContain('total is above the 2 items');
  });

  test("does not take a page's own count for proof that a repeat is past the end", async () => {
    pages({ data: [1, 2], count: 2 }, { data: [1, 2], count: 2 });
    expect(await refusalOf(readAll({ style: by() }))).toContain('same page twice');
  });
});

test('a resumed list ends on a 400 past its total of pages', async () => {
  pages(reply(200, [21, 22, 23], { 'x-wp-total': '23', 'x-wp-totalpages': '3' }), reply(400));
  expect(await readAll({ style: byPage(), from: '3' })).toEqual([21, 22, 23]);
});

test('an empty page with more continues by page, and by offset asks for a step', async () => {
  const bodies = [
    { data: [], on: true },
    { data: [1], on: false },
  ];
  pages(...bodies);
  expect(await readAll({ style: byPage({ more: 'on' }) })).toEqual([1]);
  pages(...bodies);
  expect(await refusalOf(readAll({ style: byOffset({ more: 'on' }) }))).toContain('Set `step`');
});

test('whatever a server with a total returns past its end, each item comes once', async () => {
  const PAST_THE_END = {
    'starts over': () => 0,
    'wraps round': (offset, total) => offset % total,
    'returns its last page': (_offset, total, size) => Math.floor((total - 1) / size) * size,
    'returns its last items': (_offset, total, size) => total - size,
    'returns nothing': (offset) => offset,
  };
  const yieldsEachOnce = fc.asyncProperty(
    fc.constantFrom(...Object.keys(PAST_THE_END)),
    fc.constantFrom('offset', 'page'),
    fc.integer({ min: 1, max: 4 }),
    fc.integer({ min: 1, max: 9 }),
    async (habit, param, size, rest) => {
      const total = size + rest;
      serve(param, (position) => {
        const offset = param === 'page' ? ((position ?? 1) - 1) * size : (position ?? 0);
        const start = offset < total ? offset : PAST_THE_END[habit](offset, total, size);
        return { total, data: upTo(total).slice(start, start + size) };
      });
      expect(await readAll({ style: param === 'page' ? byPage() : byOffset() })).toEqual(upTo(total));
    },
  );
  await fc.assert(yieldsEachOnce, { seed: 1, numRuns: 50 });
});

test('a server that pages only when asked yields no item twice, and the advice in the error reads it whole', async () => {
  serve('page', (page) => (page ? upTo(5).slice(page * 2 - 2, page * 2) : upTo(5)));
  const items = [];
  const message = await refusalOf(collect(api.paginate('orders', { style: byPage() }), items));
  expect(items).toEqual(upTo(5));
  expect(await readAll({ style: byPage(), ...pasted(message) })).toEqual(upTo(5));
});

test('the advice for a list that counts from 1 yields no item twice', async () => {
  serve('startIndex', (startIndex = 1) => ({
    startIndex,
    totalResults: 5,
    data: upTo(5).slice(startIndex - 1, startIndex + 1),
  }));
  expect(await readAll(pasted(await refusalOf(readAll())))).toEqual(upTo(5));
});

describe('step', () => {
  const step = 3;
  const ENDINGS = {
    'a total': [(data, _offset, total) => ({ data, total }), () => undefined],
    'a flag': [(data, offset, total) => ({ data, isLast: offset + step >= total }), () => undefined],
    'a member for more': [(data, offset, total) => ({ data, on: offset + step < total }), () => 'on'],
    'a function of the position': [
      (data) => data,
      (total) =>
        (_, { position }) =>
          Number(position) + step < total,
    ],
  };

  test.each(Object.keys(ENDINGS))(
    'yields each row that a filter leaves once, and ends by %s',
    async (name) => {
      const [bodyOf, moreFor] = ENDINGS[name];
      const yieldsEachOnce = fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 12 }), async (isKept) => {
        const kept = (rows: number[]) => rows.filter((row) => isKept[row]);
        const rows = upTo(isKept.length);
        serve('offset', (offset = 0) => bodyOf(kept(rows.slice(offset, offset + step)), offset, rows.length));
        expect(await readAll({ style: byOffset({ step, more: moreFor(rows.length) }) })).toEqual(kept(rows));
      });
      const examples: [boolean[]][] = [[[]], [[true, true]], [[...Array(6).fill(false), true]]];
      await fc.assert(yieldsEachOnce, { seed: 1, numRuns: 15, examples });
    },
  );

  test.each([
    ['Set `more`', [[1], []]],
    ['Set `more`', [{ data: [], count: 0 }]],
    [
      'the total is 9. Narrow',
      [
        { data: [1], total: 9 },
        { data: [2], total: 9, isLast: true },
      ],
    ],
    ['size is 4, but `step` is 3', [[1, 2, 3, 4]]],
    ['size is 2, but `step` is 3', [{ data: [1], maxResults: 2, total: 9 }]],
    [
      'for a filter',
      [
        { data: [1], total: 9 },
        { data: [], total: 0 },
      ],
    ],
    [
      'See `error`',
      [
        { data: [1], total: 9 },
        { data: [], error: 'Busy' },
      ],
    ],
  ])('fails with "%s" on %j', async (says, bodies) => {
    pages(...bodies);
    expect(await refusalOf(readAll({ style: byOffset({ step }) }))).toContain(says);
  });
});
