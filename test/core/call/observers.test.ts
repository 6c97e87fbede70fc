import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { quickClient } from '../../support/fakes.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

test('observers see each attempt, each retry and the end, under the route before params', async () => {
  answer(reply(503, {}, { 'retry-after-ms': '5' }), reply(200, {}));
  const events = [];
  const note = (kind) => (event) => events.push({ kind, ...event });
  const api = quickClient({ onAttempt: note('attempt'), onRetry: note('retry'), onSettled: note('settled') });
  await api.put('orders/{id}?token=a', { params: { id: 7 } });

  const call = { id: events[0].id, method: 'PUT', route: 'orders/{id}', context: {} };
  const error = expect.objectContaining({ status: 503, outcome: 'unknown', attempts: 1 });
  expect(events).toEqual([
    { ...call, kind: 'attempt', attempt: 1 },
    { ...call, kind: 'retry', attempt: 1, delay: 5, error },
    { ...call, kind: 'attempt', attempt: 2 },
    { ...call, kind: 'settled', attempt: 2, status: 200, duration: expect.any(Number), error: undefined },
  ]);
});

test.each([
  ['a refusal', reply(404), {}, { status: 404, attempt: 1 }],
  ['a network failure', networkError, {}, { status: undefined, attempt: 1 }],
  ['an early abort', reply(204), { signal: AbortSignal.abort() }, { status: undefined, attempt: 0 }],
])(
  "after %s, onSettled gets the caller's error once, and onRetry nothing",
  async (_, given, options, facts) => {
    answer(given);
    const [onSettled, onRetry] = [vi.fn(), vi.fn()];
    const error = await failureOf(quickClient({ onSettled, onRetry }).post('orders', options));
    expect(onSettled).toHaveBeenCalledExactlyOnceWith(expect.objectContaining(facts));
    expect(onSettled.mock.calls[0][0].error).toBe(error);
    expect(onRetry).not.toHaveBeenCalled();
  },
);

test.each([
  ['throws', () => JSON.parse('')],
  ['rejects', () => Promise.reject(new Error('down'))],
  ['never ends', () => new Promise(() => {})],
])('an observer that %s changes nothing', async (_, observer) => {
  answer(reply(503), reply(200, 'done'), reply(404));
  const api = quickClient({ onAttempt: observer, onRetry: observer, onSettled: observer });
  expect(await api.get('orders')).toBe('done');
  expect((await failureOf(api.get('orders'))).status).toBe(404);
});

test('the route of an absolute URL has no userinfo or query', async () => {
  answer(reply(204));
  const onAttempt = vi.fn();
  await createClient({ onAttempt }).get('https://ada:p@ss@api.test/users/@me?token=a');
  expect(onAttempt.mock.calls[0][0].route).toBe('https://api.test/users/@me');
});

test.each([
  ['a call', (api) => api.post('orders'), undefined],
  ['an intent', (api) => api.post('orders', { intent: 'pay' }), undefined],
  [
    'an entry',
    async (api) => {
      const outbox = createOutbox(api);
      await outbox.add('POST', 'orders', { id: 'order-1' });
      await outbox.flush();
    },
    'order-1',
  ],
])('every event and attempt plugin of %s has its scope, key and entry', async (_, write, entryId) => {
  const seen = answer(reply(503), reply(201));
  const facts = [];
  const note = ({ scope, entryId, idempotencyKey }) => void facts.push({ scope, entryId, idempotencyKey });
  await write(
    quickClient({
      scope: 'acme',
      store: memoryStore(),
      idempotency: { retention: 60_000 },
      plugins: [{ attempt: (request, next) => next(note(request)) }],
      onAttempt: note,
      onRetry: note,
      onSettled: note,
    }),
  );
  const idempotencyKey = JSON.parse(seen[0].headers.get('idempotency-key'));
  expect(facts).toEqual(Array(6).fill({ scope: 'acme', entryId, idempotencyKey }));
});
