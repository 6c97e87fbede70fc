import { createApp } from 'json-server/lib/app.js';
import { byOffset, byPage, createClient } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { pasted, refusalOf } from '../../features/pagination/advice.js';
import { serve } from '../../support/socket-server.js';
import { ORDERS } from './orders.js';

async function start(orders = ORDERS) {
  const app = createApp({ data: { orders } });
  const { url } = await serve((request, response) => app.handler(request, response));
  return (options?) => createClient({ baseUrl: url }).paginate('orders', options);
}

// Past the end it repeats its last page, and with no `_page` it gives the whole list as a bare array.
describe.each([0, 7, 10, 15, 20, 53])('a list of %i', (length) => {
  const orders = ORDERS.slice(0, length);

  test.each([
    ['by page', { style: byPage({ param: '_page' }), query: { _page: 1 } }],
    ['by page, with `more`', { style: byPage({ param: '_page', more: 'next' }), query: { _page: 1 } }],
    ['by page, with no first page number', { style: byPage({ param: '_page' }), query: { _per_page: 10 } }],
    ['by offset', { style: byOffset({ param: '_start' }), query: { _limit: 10 } }],
  ])('ends with each item once %s', async (_name, options) => {
    const list = await start(orders);
    expect(await list(options).toArray()).toEqual(orders);
  });
});

test('a walk that resumes at the last page ends there', async () => {
  const list = await start();
  expect(await list({ style: byPage({ param: '_page' }), from: '6' }).toArray()).toEqual(ORDERS.slice(50));
});

test('the suggested line is called a guess, and fails', async () => {
  const list = await start();
  const query = { _page: 1 };
  const message = await refusalOf(list({ query }).toArray());
  expect(message).toContain('Its param is a guess');
  expect(await refusalOf(list({ query, ...pasted(message) }).toArray())).toContain('seen before');
});
