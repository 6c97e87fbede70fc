import { expect, test, vi } from 'vitest';
import { runOut } from '../../support/fakes.js';
import { tokenBucket } from '../../support/limiters.js';
import { heldBy, NOTHING, named, setUp, times, useSimulation } from './limited-api.js';

useSimulation();

const SLOW_MS = 1000;
const setUpSlow = (options = {}) => setUp(() => undefined, { latencyMs: () => SLOW_MS, options });
const mostInFlight = (seen) => Math.max(...seen.map(({ inFlight }) => inFlight));

test('by default 512 attempts are in flight, and the rest go in order', async () => {
  const { api, seen } = setUpSlow();
  const { result } = await runOut(times(600, (n) => api.get('orders', named(`${n}`))));
  expect(result.filter(Boolean)).toEqual([]);
  expect(mostInFlight(seen)).toBe(512);
  expect(seen.map(({ name }) => Number(name))).toEqual(result.map((_, n) => n));
  expect(heldBy(api)).toEqual(NOTHING);
});

test('derived clients share the slots of an origin, and another origin has its own', async () => {
  const { api, arrivalsOf } = setUpSlow({ maxInFlight: 1 });
  await runOut(
    Promise.all([
      api.get('orders'),
      api.extend({ scope: 'bob' }).get('users', named('derived')),
      api.get('orders', named('other', { baseUrl: 'https://other.test' })),
    ]),
  );
  expect([arrivalsOf('derived'), arrivalsOf('other')]).toEqual([[SLOW_MS], [0]]);
});

test('the wait for a slot does not count towards the timeout', async () => {
  const { api, seen } = setUpSlow({ maxInFlight: 1, timeout: 1.5 * SLOW_MS, retry: false });
  const { result } = await runOut(times(3, () => api.get('orders')));
  expect(result.filter(Boolean)).toEqual([]);
  expect(seen.map(({ at }) => at)).toEqual([0, SLOW_MS, 2 * SLOW_MS]);
});

test('each waiting write ends unsent at its own deadline, and the error names the option', async () => {
  const { api, seen } = setUpSlow({ maxInFlight: 1 });
  const startedAt = Date.now();
  const write = (deadline: number) =>
    api.post('orders', { deadline }).catch((error) => ({ error, afterMs: Date.now() - startedAt }));
  const { result } = await runOut(Promise.all([api.get('orders'), write(600), write(200), write(400)]));
  const error = {
    name: 'TimeoutError',
    outcome: 'not-applied',
    attempts: 0,
    message: expect.stringContaining('maxInFlight (1)'),
  };
  expect(result.slice(1)).toMatchObject([600, 200, 400].map((afterMs) => ({ error, afterMs })));
  expect(seen).toHaveLength(1);
  expect(heldBy(api)).toEqual(NOTHING);
});

test('a waiting call that is aborted is never sent, and gives its place to the next', async () => {
  const { api, arrivalsOf } = setUpSlow({ maxInFlight: 1 });
  const controller = new AbortController();
  const calls = Promise.all([
    api.get('orders'),
    api.post('orders', named('aborted', { signal: controller.signal })).catch((error) => error),
    api.get('orders', named('next')),
  ]);
  await vi.advanceTimersByTimeAsync(100);
  controller.abort();
  const { result } = await runOut(calls);
  expect(result[1]).toMatchObject({ name: 'AbortError', outcome: 'not-applied', attempts: 0 });
  expect([arrivalsOf('aborted'), arrivalsOf('next')]).toEqual([[], [SLOW_MS]]);
  expect(heldBy(api)).toEqual(NOTHING);
});

test('calls that wait for auth hold no slot, so auth can make a call of its own', async () => {
  const { api, arrivalsOf } = setUpSlow({ maxInFlight: 1 });
  let token: Promise<string> | undefined;
  const auth = () => (token ??= api.get('token', named('token')).then(() => 'Bearer a'));
  const { result } = await runOut(times(3, () => api.get('orders', { auth })));
  expect(result.filter(Boolean)).toEqual([]);
  expect(arrivalsOf('token')).toEqual([0]);
});

test('a backlog joins the line once those ahead of it have met a rate limit', async () => {
  const { api, seen } = setUp(tokenBucket(50), { options: { maxInFlight: 10 } });
  const { result } = await runOut(times(300, () => api.get('orders')));
  expect(result.filter(Boolean)).toEqual([]);
  expect(seen.filter(({ refused }) => refused).length).toBeLessThan(100);
  expect(mostInFlight(seen)).toBe(10);
});
