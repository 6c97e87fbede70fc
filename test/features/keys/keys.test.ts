import { NetworkError } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';
import { connect, created, keysOf, stopClock, UUID_V4 } from './fixtures.js';

const { answer } = useMockApi();

describe('a key that the client makes', () => {
  test.each([undefined, false])(
    'is not sent, nor the write retried, with idempotency: %s',
    async (idempotency) => {
      const seen = answer(networkError, created);
      const error = await failureOf(connect({ idempotency }).post('payments'));
      expect(error).toMatchObject({ outcome: 'unknown', idempotencyKey: undefined });
      expect(keysOf(seen)).toEqual([null]);
    },
  );

  test.each(['POST', 'PATCH'])(
    'goes with a %s as a quoted UUID v4, even with retries off',
    async (method) => {
      const seen = answer(created);
      const { idempotencyKey } = await connect({ retry: false }).request(method, 'payments');
      expect(idempotencyKey).toMatch(UUID_V4);
      expect(keysOf(seen)).toEqual([`"${idempotencyKey}"`]);
    },
  );

  test('does not go with a read, a call that turns it off, or in the body of a PUT or DELETE', async () => {
    const seen = answer(created);
    const api = connect();
    await api.get('payments');
    for (const method of ['PUT', 'DELETE'])
      await api.request(method, 'payments', { idempotency: { field: 'key' } });
    await api.post('search', { safe: true });
    await api.post('payments', { idempotency: false });
    expect(keysOf(seen)).toEqual(Array(5).fill(null));
    expect(seen.map(({ text }) => text)).toEqual(Array(5).fill(''));
  });

  test('is the same on every attempt, and new for an equal call', async () => {
    const seen = answer(networkError, reply(503), created);
    const api = connect();
    await api.post('payments', { json: { amount: 5 } });
    await api.post('payments', { json: { amount: 5 } });
    const [first, ...later] = keysOf(seen);
    expect(later.map((key) => key === first)).toEqual([true, true, false]);
  });

  test('is on the error, so that the caller can send it again', async () => {
    const seen = answer(networkError, created);
    const api = connect({ retry: false });
    const error = await failureOf(api.post('payments'));
    expect(error).toBeInstanceOf(NetworkError);
    await api.post('payments', { idempotencyKey: error.idempotencyKey });
    expect(keysOf(seen)).toEqual(Array(2).fill(`"${error.idempotencyKey}"`));
  });
});

describe('an explicit idempotency: false', () => {
  const headers = { 'Idempotency-Key': 'order-1' };

  test.each([
    ['on the client', { idempotency: false }, {}],
    ['on the call', {}, { idempotency: false }],
  ])('%s sends a key header of your own, and does not resend the write', async (_, client, call) => {
    const seen = answer(networkError, created);
    const error = await failureOf(connect(client).post('payments', { headers, ...call }));
    expect(error).toMatchObject({ outcome: 'unknown', idempotencyKey: undefined });
    expect(keysOf(seen)).toEqual(['order-1']);
  });

  test('also wins over a key in idempotency.field', async () => {
    const seen = answer(networkError, created);
    const api = connect({ idempotency: { field: 'key' } });
    await failureOf(api.post('payments', { json: { key: 'order-1' }, idempotency: false }));
    expect(seen.map(({ text }) => text)).toEqual(['{"key":"order-1"}']);
  });

  test('gives way to idempotencyKey, which declares keys for its call', async () => {
    const seen = answer(networkError, created);
    await connect({ idempotency: false }).post('payments', { idempotencyKey: 'order-1' });
    expect(keysOf(seen)).toEqual(['"order-1"', '"order-1"']);
  });
});

describe.each([
  ['idempotencyKey', { idempotencyKey: 'order-1' }, '"order-1"'],
  ['the header, by hand', { headers: { 'IDEMPOTENCY-key': 'order-1' } }, 'order-1'],
])('a key given as %s', (_, options, sent) => {
  test('declares support for that call alone', async () => {
    const seen = answer(networkError, created);
    const api = connect({ idempotency: undefined });
    expect(await api.request('POST', 'payments', options)).toMatchObject({ idempotencyKey: 'order-1' });
    await api.post('payments');
    expect(keysOf(seen)).toEqual([sent, sent, null]);
  });

  test('starts the call in doubt, since it may have been used before', async () => {
    answer(reply(422));
    const api = connect();
    expect((await failureOf(api.post('payments'))).outcome).toBe('not-applied');
    expect((await failureOf(api.post('payments', options))).outcome).toBe('unknown');
    const aborted = await failureOf(api.post('payments', { ...options, signal: AbortSignal.abort() }));
    expect(aborted).toMatchObject({ outcome: 'unknown', attempts: 0 });
  });

  test('goes with a PUT too', async () => {
    const seen = answer(created);
    await connect().put('payments/1', options);
    expect(keysOf(seen)).toEqual([sent]);
  });

  test('is refused on a client, where all writes would share it', () => {
    expect(() => connect(options)).toThrow(/idempotency-?key.*on a client/i);
    expect(() => connect().extend(options)).toThrow(TypeError);
  });
});

test('a quoted key has its quotes and backslashes escaped', async () => {
  const seen = answer(created);
  await connect().post('payments', { idempotencyKey: 'a"b\\c' });
  expect(keysOf(seen)).toEqual(['"a\\"b\\\\c"']);
});

describe('retention', () => {
  const MINUTE = 60_000;

  test.each([
    [undefined, 26 * MINUTE, 2],
    [undefined, 27 * MINUTE, 1],
    [100 * MINUTE, 89 * MINUTE, 2],
    [100 * MINUTE, 90 * MINUTE, 1],
    [Infinity, 1e6 * MINUTE, 2],
  ])('of %s ms lets a key that is %i ms old be sent %i time(s)', async (retention, age, sends) => {
    const setClock = stopClock();
    const seen = answer((request) => {
      setClock(age);
      return networkError(request);
    });
    const error = await failureOf(
      connect({ idempotency: { retention } }).post('payments', { retry: { limit: 1 } }),
    );
    expect([seen.length, error.outcome]).toEqual([sends, 'unknown']);
  });

  test('holds back a retry if the machine slept through the wait', async () => {
    const setClock = stopClock();
    const seen = answer(networkError, created);
    const error = await failureOf(connect({ onRetry: () => setClock(27 * MINUTE) }).post('payments'));
    expect(error).toMatchObject({ outcome: 'unknown', message: expect.stringContaining('retention') });
    expect(seen).toHaveLength(1);
  });
});
