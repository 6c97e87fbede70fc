import { byLink } from 'surefetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { reply } from '../../support/mock-api.js';
import { readAll, refusalOf, usePages } from './support.js';

const { pages } = usePages();

test.each([
  [{ items: [0], data: [1] }, undefined, [1]],
  [{ tags: [0], items: [1] }, undefined, [1]],
  [[[1], null], undefined, [[1], null]],
  [{ orders: [1], errors: [] }, undefined, [1]],
  [{ data: [1], errors: [{ message: 'One was withheld' }] }, undefined, [1]],
  [{ data: null }, undefined, []],
  [{ data: null, errors: [], warnings: [], meta: { sort: ['id'] } }, undefined, []],
  [{ data: [0], orders: [1] }, 'orders', [1]],
  [{ result: { orders: [1] } }, 'result.orders', [1]],
  [{ 'a.b': [1], a: { b: [0] } }, 'a.b', [1]],
  [{ orders: null, tags: [0] }, 'orders', []],
  [{ meta: {} }, 'orders', []],
  [{ links: [{ rel: 'self' }] }, undefined, []],
  [{ links: [{ rel: 'self' }] }, 'orders', []],
  [{ orders: [1], links: [{ rel: 'self' }] }, undefined, [1]],
  [{ links: [{ id: 1 }] }, undefined, [{ id: 1 }]],
  [{ edges: [{ node: 1 }] }, ({ edges }) => edges.map(({ node }) => node), [1]],
])('finds the items of %j with items: %s', async (body, items, expected) => {
  pages(body);
  expect(await readAll({ items, style: byLink() })).toEqual(expected);
});

test.each([
  [{ orders: [1], tags: [0] }, undefined],
  [{ id: 1 }, undefined],
  ['orders', undefined],
  [null, undefined],
  [{ data: { orders: [1] }, warnings: [] }, undefined],
  [{ data: null, warnings: ['Slow'] }, undefined],
  [{ orders: [1] }, 'ordres'],
  [{ result: { orders: [1] } }, 'orders'],
  [{ orders: { id: 1 } }, 'orders'],
  [[1], 'orders'],
  [{}, ({ orders }) => orders],
])('names the items option when it cannot read %j with items: %s', async (body, items) => {
  pages(body);
  expect(await refusalOf(readAll({ items }))).toContain('Set `items`');
});

test.each([
  { data: null, errors: [{ message: 'Denied' }] },
  { data: [], errors: [{ message: 'Denied' }] },
  { errors: [{ message: 'Denied' }] },
  { error: 'Denied', details: [] },
])('%j is no empty page, and is the cause of the error', async (body) => {
  pages(body);
  const error = await failureOf(readAll());
  expect(error).toMatchObject({ name: 'PaginationError', cause: body });
  expect(error.message).not.toContain('Denied');
});

test.each([
  [{ success: false }, 'orders'],
  [{ message: 'Rate limited' }, 'orders'],
  [{ messages: ['Rate limited'] }, undefined],
  [{ orders: [], ok: false }, undefined],
])('%j does not pass for the last page, with items: %s', async (body, items) => {
  pages({ orders: [1], next_cursor: 'a' }, body);
  expect(await failureOf(readAll({ items }))).toMatchObject({ name: 'PaginationError', cause: body });
});

test.each([
  [
    [
      { data: [1], next_cursor: 'a' },
      { data: [], error: { code: 'ok' } },
    ],
  ],
  [
    [
      { data: [1], next_cursor: 'a' },
      { data: null, message: 'OK' },
    ],
  ],
  [[{ data: [], errors: ['One was withheld'], next_cursor: 'a' }, { data: [1] }]],
  [
    [
      { orders: [1], next_cursor: 'a' },
      { orders: [], warnings: ['Slow'] },
    ],
  ],
])('an empty page is no failure in %j', async (bodies) => {
  pages(...bodies);
  expect(await readAll()).toEqual([1]);
});

test('a 200 with no body does not pass for the last page', async () => {
  pages({ data: [1], next_cursor: 'a' }, reply(200));
  expect(await refusalOf(readAll())).toContain('items cannot be found');
});
