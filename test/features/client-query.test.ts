import { byLink, createClient, memoryStore } from 'surefetch';
import { lines } from 'surefetch/streams';
import { describe, expect, test } from 'vitest';
import { queueOf } from '../stores/samples.js';
import { BASE_URL, networkError, reply, useMockApi } from '../support/mock-api.js';
import { outboxOn } from './outbox/setup.js';

const { answer } = useMockApi();

const query = { key: 'top-secret', lang: 'en', limit: 10 };
const api = createClient({ baseUrl: BASE_URL, query });
const queriesOf = (seen) => seen.map(({ url }) => url.search);

test("every page has the client's query, less what the call removes", async () => {
  const seen = answer(
    reply(200, { data: [1], next_cursor: 'c' }),
    reply(200, { data: [2], next_cursor: null }),
  );
  await api.paginate('orders', { query: { lang: undefined, limit: 1 } }).toArray();
  expect(queriesOf(seen)).toEqual(['?key=top-secret&limit=1', '?key=top-secret&limit=1&cursor=c']);
});

test("a next link ranks above the client's query, which does not enter the page's position", async () => {
  const seen = answer(reply(200, [1], { link: '<orders?page=2&limit=5>; rel="next"' }), reply(200, [2]));
  const options = { style: byLink(), query: { lang: undefined } };
  const { next } = await api.paginate('orders', options).page();
  await api.paginate('orders', { ...options, from: next }).page();
  expect(next).toBe(`${BASE_URL}/orders?page=2&limit=5`);
  expect(seen[1].url.search).toBe('?key=top-secret&page=2&limit=5');
});

test("a stream has the client's query, less what the call removes", async () => {
  const seen = answer(() => new Response('1\n'));
  for await (const _ of lines(api, 'log', { query: { lang: undefined, limit: 1 } }));
  expect(queriesOf(seen)).toEqual(['?key=top-secret&limit=1']);
});

test("an intent is stored without the client's query", async () => {
  answer(networkError);
  const client = api.extend({ store: memoryStore(), idempotency: true, retry: false });
  await expect(client.post('orders', { json: {}, intent: 'order-1' })).rejects.toThrow();
  const stored = await client.intents.list();
  expect(stored).toHaveLength(1);
  expect(JSON.stringify(stored)).not.toContain('top-secret');
});

describe('an outbox entry', () => {
  test("ranks above the client's query, which is read when the entry is sent", async () => {
    const seen = answer(reply(204));
    const store = memoryStore();
    await outboxOn(store, {}, { query }).outbox.add('POST', 'orders?limit=1', { query: { lang: undefined } });
    await outboxOn(store, {}, { query: { ...query, key: 'rotated' } }).outbox.flush();
    expect(queriesOf(seen)).toEqual(['?key=rotated&limit=1']);
  });

  test("removes one of the client's names in an update", async () => {
    const seen = answer(reply(204));
    const { outbox } = outboxOn(memoryStore(), {}, { query });
    const id = await outbox.add('POST', 'orders', { query: { lang: undefined } });
    await outbox.update(id, { query: { limit: undefined } });
    await outbox.flush();
    expect(queriesOf(seen)).toEqual(['?key=top-secret']);
  });

  test("is stored without the client's query, even if the server quotes it", async () => {
    answer(reply(422, { detail: 'No orders for top-secret' }));
    const store = memoryStore();
    const { outbox } = outboxOn(store, {}, { query });
    await outbox.add('POST', 'orders');
    await outbox.flush();
    const stored = JSON.stringify(await queueOf(store).list());
    expect(stored).toContain('No orders for');
    expect(stored).not.toContain('top-secret');
  });
});
