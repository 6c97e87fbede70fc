import { describe, expect, test, vi } from 'vitest';
import { runOut } from '../../support/fakes.js';
import { silentBucket } from '../../support/limiters.js';
import { heldBy, NOTHING, named, setUp, times, useSimulation } from './limited-api.js';

useSimulation();

const UNAVAILABLE = { status: 503 };

describe.each([
  ['with params', (n) => ['orders/{id}', { params: { id: n } }]],
  ['with ids in their paths', (n) => [`orders/${n}`]],
])('calls %s', (_, argumentsOf) => {
  const getOrders = (api, count: number) => times(count, (n) => api.get(...argumentsOf(n)));

  test.each([
    { calls: 300, perSecond: 50, burst: 50, ratio: 1.4 },
    { calls: 100, perSecond: 50, burst: 1, ratio: 2 },
    { calls: 15, perSecond: 5, burst: 1, ratio: 2 },
  ])(
    'all $calls get through a limiter that answers 503, at $perSecond a second with a burst of $burst',
    async ({ calls, perSecond, burst, ratio }) => {
      const { api } = setUp(silentBucket(perSecond, burst), UNAVAILABLE);
      const { result, tookMs } = await runOut(getOrders(api, calls));
      expect(result.filter(Boolean)).toEqual([]);
      expect(tookMs).toBeLessThanOrEqual((ratio * 1000 * (calls - burst)) / perSecond);
      expect(heldBy(api)).toEqual(NOTHING);
    },
  );

  test('fail soon in an outage, at little more than one retry each', async () => {
    const { api, seen } = setUp(() => ({}), UNAVAILABLE);
    const { result, tookMs } = await runOut(getOrders(api, 200));
    expect(new Set(result.map(({ status }) => status))).toEqual(new Set([503]));
    expect(seen.length).toBeLessThanOrEqual(2 * 200 + 80);
    expect(tookMs).toBeLessThan(6000);
    expect(heldBy(api)).toEqual(NOTHING);
  });

  test('are not kept waiting in their outage by the success of another route, nor hold it up', async () => {
    const { api, seen, arrivalsOf } = setUp((_, { name }) => (name ? undefined : {}), UNAVAILABLE);
    const users = times(100, async (n) => {
      await new Promise((resolve) => setTimeout(resolve, n * 100));
      return api.get('users', named('users'));
    });
    await runOut(Promise.all([getOrders(api, 100), users]));
    const orders = seen.filter(({ name }) => !name);
    expect(orders.length).toBeLessThanOrEqual(3 * 100);
    expect(orders.at(-1).at).toBeLessThan(6000);
    expect(arrivalsOf('users')).toEqual(Array.from({ length: 100 }, (_, n) => n * 100));
  });

  test('form no line when one server in two is bad', async () => {
    const { api, seen } = setUp(() => (seen.length % 2 ? {} : undefined), UNAVAILABLE);
    const { result } = await runOut(getOrders(api, 100));
    expect(result.filter(Boolean).length).toBeLessThan(10);
    // Every first retry has left by the end of the first backoff.
    expect(seen.filter(({ at }) => at <= 300).length).toBeGreaterThanOrEqual(150);
  });
});

test('a lone call has only its own retries', async () => {
  const { api } = setUp(() => ({}), UNAVAILABLE);
  expect((await runOut(api.get('orders'))).result).toMatchObject({ status: 503, attempts: 4 });
});

test('a write with no key is in doubt after a 503, and is not resent however well the line moves', async () => {
  const { api, arrivalsOf } = setUp(silentBucket(50), {
    ...UNAVAILABLE,
    options: { retry: { notApplied: true } },
  });
  const keyed = times(100, () => api.post('orders', { idempotency: true }));
  await vi.advanceTimersByTimeAsync(1);
  const { result } = await runOut(api.post('orders', named('keyless')));
  expect(result).toMatchObject({ status: 503, outcome: 'unknown' });
  expect(arrivalsOf('keyless')).toHaveLength(1);
  expect((await keyed).filter(Boolean)).toEqual([]);
});
