import { expect, test } from 'vitest';
import { reply } from '../../support/mock-api.js';
import { api, pasted, readAll, refusalOf, usePages } from './support.js';

const { answer } = usePages();

test('a suggested cursor that the server takes for a filter fails, though has_more is then false', async () => {
  const first = reply(200, { data: [{ id: 1 }], has_more: true, total: 53 });
  answer(first, first, reply(200, { data: [], has_more: false, total: 0 }));
  const options = pasted(await refusalOf(readAll()));
  expect(await refusalOf(readAll(options))).toContain('Check `param` in style');
});

test('the line for has_more runs where the list has a hyphen in its name', async () => {
  const first = reply(200, { 'line-items': [{ id: 1 }], has_more: true });
  const seen = answer(first, first, reply(200, { 'line-items': [{ id: 2 }], has_more: false }));
  expect(await readAll(pasted(await refusalOf(readAll())))).toEqual([{ id: 1 }, { id: 2 }]);
  expect(seen[2].url.search).toBe('?starting_after=1');
});

test('the advice for a GraphQL query with several cursors is called a guess', async () => {
  answer(reply(200, { data: { orders: { nodes: [1], pageInfo: { endCursor: 'a', hasNextPage: true } } } }));
  const query = 'query($c: String, $since: Date) { stats(after: $since) { n } orders(after: $c) { nodes } }';
  const options = { method: 'POST', json: { query }, items: 'data.orders.nodes' };
  expect(await refusalOf(api.paginate('a', options).toArray())).toContain('is a guess');
});
