import { expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { deferred, quickClient } from '../../support/fakes.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
const tokensOf = (seen) => seen.map(({ headers }) => headers.get('authorization'));

test('auth is asked before each attempt, with the request as it will be sent', async () => {
  const seen = answer(reply(503), reply(201));
  const auth = vi.fn(async () => `Bearer ${auth.mock.calls.length}`);
  const api = quickClient({ auth, scope: 'ada', idempotency: true, headers: { authorization: 'Basic x' } });
  await api.post('orders', { json: { n: 1 }, query: { a: 1 } });

  expect(tokensOf(seen)).toEqual(['Bearer 1', 'Bearer 2']);
  const { headers, signal, ...context } = auth.mock.calls[1][0];
  const url = `${BASE_URL}/orders?a=1`;
  expect(context).toEqual({
    refresh: false,
    method: 'POST',
    url,
    body: '{"n":1}',
    scope: 'ada',
    context: {},
  });
  expect(headers.get('content-type')).toBe('application/json');
  expect(headers.get('idempotency-key')).toBe(seen[1].headers.get('idempotency-key'));
  expect(signal.aborted).toBe(false);
});

test.each([
  [{ 'X-Api-Key': 'k' }, 'k'],
  [new Headers({ 'X-Api-Key': 'k' }), 'k'],
  [undefined, null],
])('auth may return %o', async (given, expected) => {
  const seen = answer(reply(204));
  await quickClient({ auth: () => given }).get('orders');
  expect([seen[0].headers.get('x-api-key'), ...tokensOf(seen)]).toEqual([expected, null]);
});

test('an auth that throws ends the call with its error as the cause, and with the outcome so far', async () => {
  const seen = answer(reply(503));
  const cause = new TypeError('Failed to fetch');
  const api = quickClient({ auth: vi.fn().mockReturnValueOnce('Bearer a').mockRejectedValue(cause) });
  const errors = [await failureOf(api.put('orders/1')), await failureOf(api.put('orders/1'))];
  expect(errors).toMatchObject([
    { name: 'RequestError', cause, attempts: 1, outcome: 'unknown' },
    { name: 'RequestError', cause, attempts: 0, outcome: 'not-applied' },
  ]);
  expect(seen).toHaveLength(1);
});

test("auth's signal aborts when the call stops waiting", async () => {
  const controller = new AbortController();
  const auth = vi.fn(() => deferred().promise);
  const failure = failureOf(quickClient({ auth }).get('orders', { signal: controller.signal }));
  await vi.waitUntil(() => auth.mock.calls.length > 0);
  controller.abort();
  await failure;
  expect(auth.mock.calls[0][0].signal.aborted).toBe(true);
});

test.each([{ retry: false }, { idempotency: true }])(
  'with %j, a 401 to a POST is followed by one refresh and one resend of the same request',
  async (options) => {
    const seen = answer(reply(401));
    const auth = ({ refresh }) => (refresh ? 'Bearer new' : 'Bearer old');
    const error = await failureOf(quickClient({ auth, ...options }).post('orders', { json: { n: 1 } }));
    expect(error).toMatchObject({ status: 401, attempts: 2, outcome: 'not-applied' });
    expect(tokensOf(seen)).toEqual(['Bearer old', 'Bearer new']);
    const [first, second] = seen.map(({ text, headers }) => [text, headers.get('idempotency-key')]);
    expect(second).toEqual(first);
  },
);

test('the resend after a 401 does not use up a retry', async () => {
  answer(reply(401), reply(503), reply(200, 'done'));
  expect(await quickClient({ auth: () => 'Bearer a' }).get('orders', { retry: { limit: 1 } })).toBe('done');
});

test.each([
  ['there is no auth', undefined, reply(401)],
  ['it is a replay', () => 'Bearer a', reply(401, {}, { 'idempotent-replayed': 'true' })],
])('a 401 is final if %s', async (_, auth, given) => {
  const seen = answer(given);
  await failureOf(quickClient({ auth, idempotency: true }).post('orders'));
  expect(seen).toHaveLength(1);
});

test('a 401 from another origin refreshes nothing', async () => {
  const seen = answer(reply(302, undefined, { location: 'https://files.test/a' }), reply(401));
  const auth = vi.fn(() => 'Bearer a');
  expect((await failureOf(quickClient({ auth }).get('export'))).status).toBe(401);
  expect([seen.length, auth.mock.calls.length]).toEqual([2, 1]);
});
