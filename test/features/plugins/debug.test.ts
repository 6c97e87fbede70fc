import { debug, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, quickClient, socketError } from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

function setUp(replies, options = {}) {
  const lines: string[] = [];
  const log = (line: string) => lines.push(line.replace(/ in \d+ ms/, ' in N ms'));
  const { fetch, seen } = fakeFetch(...replies);
  const api = quickClient({ fetch, plugins: [debug(log)], ...options });
  return { api, lines, keyOf: (index) => JSON.parse(seen[index].headers.get('idempotency-key')) };
}

test('it logs each attempt and the end of a write, with the key and the outcome so far', async () => {
  const replies = [socketError('ECONNREFUSED'), reply(503), reply(201, 'made')];
  const { api, lines, keyOf } = setUp(replies, { idempotency: true, store: memoryStore() });
  expect(await api.post('orders/{id}', { params: { id: 7 }, intent: 'pay' })).toBe('made');
  const key = keyOf(0);
  expect(lines).toEqual([
    `POST orders/{id} attempt 1: NetworkError ECONNREFUSED in N ms, key ${key}, outcome not-applied`,
    `POST orders/{id} attempt 2: 503 in N ms, key ${key}, outcome unknown`,
    `POST orders/{id} attempt 3: 201 in N ms, key ${key}, outcome applied`,
    `POST orders/{id} ended: 201 in N ms, key ${key}, outcome applied`,
  ]);
});

test('a read has no outcome, and the caller still gets its error', async () => {
  const { api, lines } = setUp([reply(404)]);
  expect((await failureOf(api.post('search', { safe: true }))).status).toBe(404);
  expect(lines).toEqual(['POST search attempt 1: 404 in N ms', 'POST search ended: 404 in N ms']);
});

test('it says when a check found the write', async () => {
  const reconcile = { check: () => ({ outcome: 'applied' }) };
  const { api, lines } = setUp([reply(502)], { reconcile });
  await api.post('orders');
  expect(lines.at(-1)).toBe('POST orders ended: found by reconcile.check in N ms, outcome applied');
});

test("it names an outbox's entry", async () => {
  const { api, lines } = setUp([reply(201)], { store: memoryStore(), scope: 'acme' });
  const outbox = createOutbox(api);
  await outbox.add('POST', 'orders', { id: 'order-1', json: {} });
  await outbox.flush();
  expect(lines).toEqual([
    'POST orders attempt 1: 201 in N ms, entry order-1, outcome applied',
    'POST orders ended: 201 in N ms, entry order-1, outcome applied',
  ]);
});

test('it shows no secret from the URL, the headers, the body or the response', async () => {
  const secret = 'hunter2hunter2';
  const { api, lines } = setUp([reply(400, { title: secret, detail: secret })], { auth: () => secret });
  const options = { params: { token: secret }, query: { secret }, headers: { secret }, json: { secret } };
  await failureOf(api.post(`hooks/{token}?key=${secret}`, options));
  expect(lines).toHaveLength(2);
  expect(lines.join()).not.toContain(secret);
});

test('it logs to console.debug by default, and a log that throws changes nothing', async () => {
  const log = vi.spyOn(console, 'debug').mockImplementation(() => JSON.parse(''));
  const { fetch } = fakeFetch(reply(200, 'done'));
  expect(await quickClient({ fetch, plugins: [debug()] }).get('orders')).toBe('done');
  expect(log).toHaveBeenCalledTimes(2);
  log.mockRestore();
});
