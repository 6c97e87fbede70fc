import { getEventListeners, once } from 'node:events';
import { http } from 'msw';
import { AbortError, byCursor, byLink, byOffset, byPage, DecodeError, ProblemError } from 'surefetch';
import { createClient as createLiteClient, paginate } from 'surefetch/lite';
import { faulty, paginated } from 'surefetch/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, networkError, reply } from '../../support/mock-api.js';
import { api, collect, readAll, refusalOf, searchesOf, usePages } from './support.js';

const { server, pages } = usePages();
const FIRST = { data: [1, 2], next_cursor: 'a' };
const LAST = { data: [3], next_cursor: null };

test('asks for a page only when its first item is wanted', async () => {
  const onAttempt = vi.fn();
  const seen = pages(FIRST, FIRST);
  const items = api.paginate('orders', { onAttempt })[Symbol.asyncIterator]();
  await api.get('orders');
  expect(onAttempt).not.toHaveBeenCalled();
  expect([await items.next(), await items.next()].map(({ value }) => value)).toEqual([1, 2]);
  await items.return();
  expect([onAttempt.mock.calls.length, seen.length]).toEqual([1, 2]);
});

test('each loop starts again, also two at once', async () => {
  server.use(http.get(`${BASE_URL}/orders`, paginated([1, 2, 3], { pageSize: 1 })));
  const list = api.paginate('orders');
  const passes = [await collect(list), ...(await Promise.all([collect(list), list.toArray()]))];
  expect(passes).toEqual(Array(3).fill([1, 2, 3]));
});

test('pages() yields items, next, data and headers, and page() the first alone', async () => {
  const seen = pages(reply(200, FIRST, { etag: 'one' }), LAST, FIRST);
  const list = api.paginate('orders', { prefetch: true });
  const [first, last] = await collect(list.pages());
  expect(first).toEqual({ items: [1, 2], next: 'a', data: FIRST, headers: expect.any(Headers) });
  expect([first.headers.get('etag'), last.next]).toEqual(['one', null]);
  expect(await list.page()).toMatchObject({ items: [1, 2], next: 'a' });
  expect(searchesOf(seen)).toEqual(['', '?cursor=a', '']);
});

test.each([
  [0, [], 0],
  [1, [1], 1],
  [2, [1, 2], 1],
  [9, [1, 2, 3], 2],
])('toArray(%i) returns %j from %i requests', async (max, items, requests) => {
  const seen = pages(FIRST, LAST);
  expect(await api.paginate('orders').toArray(max)).toEqual(items);
  expect(seen).toHaveLength(requests);
});

test('each page is a call with its own auth, retries and observers', async () => {
  const seen = pages(reply(503), FIRST, networkError, LAST);
  let tokens = 0;
  const onSettled = vi.fn();
  const options = { params: { id: 'a/b' }, auth: () => `Bearer ${++tokens}`, retry: { limit: 1 }, onSettled };
  expect(await api.paginate('shops/{id}/orders', options).toArray()).toEqual([1, 2, 3]);
  expect(seen.map(({ headers }) => headers.get('authorization'))).toEqual(
    [1, 2, 3, 4].map((n) => `Bearer ${n}`),
  );
  expect(seen[3].url.href).toBe(`${BASE_URL}/shops/a%2Fb/orders?cursor=a`);
  expect(onSettled.mock.calls.flat()).toMatchObject(
    Array(2).fill({ route: 'shops/{id}/orders', attempt: 2 }),
  );
});

test('the deadline is for a page, and time in the loop does not count', async ({ onTestFinished }) => {
  pages(FIRST, LAST);
  const clock = vi.spyOn(performance, 'now');
  onTestFinished(() => clock.mockRestore());
  const items = [];
  for await (const item of api.paginate('orders', { deadline: 60_000 })) {
    clock.mockReturnValue(performance.now() + 3_600_000);
    items.push(item);
  }
  expect(items).toEqual([1, 2, 3]);
});

test('a rejected cursor is the problem of the server, and nothing restarts', async () => {
  const seen = pages(FIRST, reply(400, { type: 'urn:expired' }));
  const items = [];
  const error = await failureOf(collect(api.paginate('orders'), items));
  expect(error).toBeInstanceOf(ProblemError);
  expect([error.type, items, searchesOf(seen)]).toEqual(['urn:expired', [1, 2], ['', '?cursor=a']]);
});

test('a POST search is retried with no key', async () => {
  const seen = pages(FIRST, networkError, LAST);
  expect(await readAll({ method: 'POST', json: { q: 'x' }, idempotency: true })).toEqual([1, 2, 3]);
  expect(seen.map(({ method, text, headers }) => [method, text, headers.has('idempotency-key')])).toEqual(
    Array(3).fill(['POST', '{"q":"x"}', false]),
  );
});

test('every page repeats a form, and a query in its arrayFormat', async () => {
  const seen = pages(FIRST, LAST);
  await readAll({ method: 'POST', form: { q: { tag: 'x' } }, query: { id: [1, 2] }, arrayFormat: 'indices' });
  expect(seen.map(({ url, text }) => decodeURIComponent(`${url.search} ${text}`))).toEqual([
    '?id[0]=1&id[1]=2 q[tag]=x',
    '?id[0]=1&id[1]=2&cursor=a q[tag]=x',
  ]);
});

describe('a retried page', () => {
  test('yields its items once', async () => {
    const items = [1, 2, 3, 4, 5];
    const rest = faulty(paginated(items, { pageSize: 2 }), ['lose-response', 503, 'network-error']);
    server.use(
      http.get(`${BASE_URL}/orders`, paginated(items, { pageSize: 2 }), { once: true }),
      http.get(`${BASE_URL}/orders`, rest),
    );
    expect(await readAll()).toEqual(items);
  });

  test('is counted once against a total', async () => {
    pages(FIRST, networkError, { data: [3], total: 4 });
    expect(await refusalOf(readAll())).toContain('above the 3 items seen');
  });

  test('moves an offset once, and is not taken for the same page twice', async () => {
    const seen = pages([1, 2], reply(503), [3], []);
    expect(await readAll({ style: byOffset() })).toEqual([1, 2, 3]);
    expect(searchesOf(seen)).toEqual(['', '?offset=2', '?offset=2', '?offset=3']);
  });

  test.each([
    ['its schema', { schema: z.string() }, 'DecodeError'],
    ['pagination', {}, 'PaginationError'],
  ])('is never one that %s rejected, whatever retry.when says', async (_by, options, name) => {
    const seen = pages({ data: [1], ...(options.schema ? {} : { total: 2 }) });
    expect((await failureOf(readAll({ ...options, retry: { when: () => true } }))).name).toBe(name);
    expect(seen).toHaveLength(1);
  });
});

describe('schema', () => {
  test('checks each item, and its output is what the loop gets', async () => {
    pages(FIRST, LAST);
    expect(await readAll({ schema: z.number().transform(async (n) => `#${n}`) })).toEqual(['#1', '#2', '#3']);
  });

  test('fails at the page with a bad item', async () => {
    pages(FIRST, { data: [3, 'four'] });
    const items = [];
    const error = await failureOf(collect(api.paginate('orders', { schema: z.number() }), items));
    expect(error).toBeInstanceOf(DecodeError);
    expect(items).toEqual([1, 2]);
  });
});

describe('prefetch', () => {
  test('loads one page ahead while this one is consumed', async () => {
    const seen = pages(FIRST, { data: [3], next_cursor: 'b' }, { data: [4] });
    const events = new EventTarget();
    const onAttempt = vi.fn();
    const onSettled = () => events.dispatchEvent(new Event('settled'));
    const list = api.paginate('orders', { prefetch: true, onAttempt, onSettled }).pages();
    await list.next();
    await once(events, 'settled');
    await new Promise(setImmediate);
    expect([seen.length, onAttempt.mock.calls.length]).toEqual([2, 2]);
    expect((await collect(list)).map(({ items }) => items)).toEqual([[3], [4]]);
  });

  test('keeps the failure of the next page until this one is consumed', async () => {
    pages(FIRST, reply(400));
    const onSettled = vi.fn();
    const items = api.paginate('orders', { prefetch: true, onSettled })[Symbol.asyncIterator]();
    await items.next();
    await vi.waitUntil(() => onSettled.mock.calls.length === 2, 15_000);
    expect((await items.next()).value).toBe(2);
    expect((await failureOf(items.next())).status).toBe(400);
  });

  test('is cancelled by break, and leaves no listener on the signal', async () => {
    const seen = pages(FIRST, () => new Promise(() => {}));
    const { signal } = new AbortController();
    const onSettled = vi.fn();
    for await (const _item of api.paginate('orders', { prefetch: true, signal, onSettled })) {
      await vi.waitUntil(() => seen.length === 2, 15_000);
      break;
    }
    await vi.waitUntil(() => onSettled.mock.calls.length === 2, 15_000);
    expect(onSettled.mock.calls[1][0].error).toBeInstanceOf(AbortError);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });
});

test('an abort fails pagination, and does not pass for its end', async () => {
  const seen = pages(FIRST, LAST);
  const controller = new AbortController();
  const list = api.paginate('orders', { signal: controller.signal }).pages();
  await list.next();
  controller.abort('enough');
  expect(await failureOf(list.next())).toMatchObject({ name: 'AbortError', cause: 'enough' });
  expect(seen).toHaveLength(1);
});

test.each([
  ['from', () => readAll({ from: null })],
  ['from', () => readAll({ from: '' })],
  ['from', () => readAll({ from: 'abc', style: byOffset() })],
  ['from', () => readAll({ from: 'https://other.test/orders', style: byLink() })],
  ['query.page', () => readAll({ query: { page: 'last' }, style: byPage() })],
  ['style', () => readAll({ style: 'link' })],
  ['items', () => readAll({ items: 0 })],
  ['total', () => readAll({ total: 5 })],
  ['prefetch', () => readAll({ prefetch: 2 })],
  ['method', () => readAll({ method: 'DELETE' })],
  ['intent', () => readAll({ method: 'POST', intent: 'search' })],
  ['body', () => readAll({ method: 'POST', body: new Blob(['q']).stream() })],
  ['json', () => readAll({ method: 'POST', json: ['q'], style: byCursor({ in: 'json' }) })],
  ['max', () => api.paginate('orders').toArray(-1)],
  ['byCursor: in', () => byCursor({ in: 'body' })],
  ['byCursor: cursor', () => byCursor({ cursor: 'after' })],
  ['byLink: next', () => byLink({ next: '' })],
  ['byOffset: param', () => byOffset({ param: 1 })],
  ['byOffset: step', () => byOffset({ step: 0 })],
  ['byOffset: more', () => byOffset({ more: true })],
  ['byPage: step', () => byPage({ step: 2 })],
  ['byPage: first', () => byPage({ first: 0.5 })],
])('a bad %s is a TypeError that names it, with nothing sent (%#)', async (name, start) => {
  const seen = pages(LAST);
  const error = await failureOf((async () => start())());
  expect(error).toBeInstanceOf(TypeError);
  expect([error.message.slice(0, name.length), seen]).toEqual([name, []]);
});

test('pages through a list on a lite client with no parts', async () => {
  const lite = createLiteClient({ baseUrl: BASE_URL });
  pages({ data: [1], next_cursor: 'a' }, { data: [2], next_cursor: null });
  expect(await paginate(lite, 'orders', { prefetch: true }).toArray()).toEqual([1, 2]);
  pages([1], [2], []);
  expect(await paginate(lite, 'orders', { method: 'POST', json: {}, style: byPage() }).toArray()).toEqual([
    1, 2,
  ]);
});
