import { describe, expect, test, vi } from 'vitest';
import { runOut } from '../../support/fakes.js';
import { fixedWindow, silentBucket, tokenBucket } from '../../support/limiters.js';
import { heldBy, NOTHING, named, setUp, times, useSimulation } from './limited-api.js';

useSimulation();

/** Refuses everything for `ms`, and says how long is left. */
function closedFor(ms: number) {
  const opensAt = Date.now() + ms;
  return (now) => (now < opensAt ? { 'retry-after-ms': `${opensAt - now}` } : undefined);
}

test.each([
  ['a token bucket with Retry-After', () => tokenBucket(50)],
  ['a fixed window with X-RateLimit headers', () => fixedWindow(50)],
  ['a bucket that names no wait', () => silentBucket(50)],
  ['a fixed window that names no wait', () => fixedWindow(50, { silent: true })],
])('500 calls at once all get through %s of 50 a second, with few refusals', async (_, limiter) => {
  const { api, seen } = setUp(limiter());
  const { result, tookMs } = await runOut(times(500, () => api.get('orders')));
  expect(result.filter(Boolean)).toEqual([]);
  expect(seen.length).toBeLessThanOrEqual(1250);
  expect(tookMs).toBeLessThanOrEqual(1.4 * 9000);
  expect(heldBy(api)).toEqual(NOTHING);
});

test.each([
  ['with params', (n) => ['orders/{id}', { params: { id: n } }]],
  ['with ids in their paths', (n) => [`orders/${n}`]],
])('calls %s are spaced out for a limiter that allows no burst', async (_, argumentsOf) => {
  const { api, seen } = setUp(silentBucket(50, 1));
  const { result, tookMs } = await runOut(times(150, (n) => api.get(...argumentsOf(n))));
  expect(result.filter(Boolean)).toEqual([]);
  expect(seen.length).toBeLessThanOrEqual(3 * 150);
  expect(tookMs).toBeLessThanOrEqual(2 * 3000);
});

describe.each([
  ['with params', (n) => ['orders/{id}', { params: { id: n } }]],
  ['with ids in their paths', (n) => [`orders/${n}`]],
])('40 calls %s, at 5 a second', (_, argumentsOf) => {
  test.each([
    ['one search is told to wait an hour', 1, '3600'],
    ['one search is told to wait a minute', 1, '60'],
    ['three searches are told to wait a minute', 3, '60'],
  ])('keep their pace when %s', async (_, searches, wait) => {
    const bucket = tokenBucket(5);
    const { api, seen } = setUp((now, { name }) => (name ? { 'retry-after': wait } : bucket(now)));
    const orders = times(40, (n) => api.get(...argumentsOf(n)));
    await vi.advanceTimersByTimeAsync(1500);
    await runOut(times(searches, () => api.get('search', named('search'))));
    expect((await orders).filter(Boolean)).toEqual([]);
    expect(seen.findLast(({ name }) => !name).at).toBeLessThanOrEqual(8000);
  });
});

test('the line opens when the server says, with one call, and widens as calls succeed', async () => {
  const { api, seen } = setUp(closedFor(1000));
  await runOut(times(30, () => api.get('orders')));
  const counts = new Map();
  for (const { at } of seen.slice(30)) counts.set(at, (counts.get(at) ?? 0) + 1);
  const widths = [...counts.values()];
  expect([seen[30].at, widths[0]]).toEqual([1010, 1]);
  expect(Math.max(...widths)).toBeGreaterThan(4);
  expect(seen).toHaveLength(60);
});

test.each([
  ['names a wait', { 'retry-after': '1' }, [0, 1010, 2020, 3030]],
  ['names none', {}, [0, 198, 583, 1343]],
])(
  'a lone call against a limit that %s fails after its retries, on its own backoff',
  async (_, refusal, arrivals) => {
    vi.spyOn(Math, 'random').mockReturnValue(0.5);
    const { api, seen } = setUp(() => refusal);
    const { result } = await runOut(api.get('orders'));
    expect(result).toMatchObject({ status: 429, attempts: 4 });
    expect(seen.map(({ at }) => at)).toEqual(arrivals);
  },
);

test('under a limit that never lifts, every call ends with its 429 by the deadline, and few are resent', async () => {
  const { api, seen } = setUp(() => ({ 'retry-after': '1' }));
  const { result, tookMs } = await runOut(times(100, () => api.get('orders', { deadline: 20_000 })));
  expect(new Set(result.map(({ status }) => status))).toEqual(new Set([429]));
  expect(tookMs).toBeLessThanOrEqual(20_000);
  expect(seen.length).toBeLessThanOrEqual(120);
  expect(heldBy(api)).toEqual(NOTHING);
});

test('when the server asks for a wait past their deadline, those in the line fail at once', async () => {
  const { api, seen } = setUp(() => ({ 'retry-after': seen.length < 10 ? '1' : '3600' }));
  const { result, tookMs } = await runOut(times(10, () => api.get('orders')));
  expect(result.map(({ status }) => status)).toEqual(Array(10).fill(429));
  expect([seen.length, tookMs]).toEqual([11, 1020]);
});

describe('a new call, while another waits 5 seconds for orders/{id}', () => {
  async function whileLimited(call, method = 'GET') {
    const closed = closedFor(5000);
    const { api, arrivalsOf } = setUp((now, { name }) => (name === 'new' ? undefined : closed(now)));
    const waiting = api.request(method, 'orders/{id}', { params: { id: 1 }, idempotency: true });
    await vi.advanceTimersByTimeAsync(100);
    const ending = await runOut(call(api));
    expect(await waiting).toMatchObject({ status: 200 });
    expect(heldBy(api)).toEqual(NOTHING);
    return { ...ending, arrivals: arrivalsOf('new') };
  }
  const sameRoute = (options?) => (api) =>
    api.get('orders/{id}', named('new', { params: { id: 2 }, ...options }));

  test('waits if it has that route, also from a derived client', async () => {
    const { arrivals } = await whileLimited((api) => sameRoute()(api.extend({})));
    expect(arrivals).toEqual([expect.toSatisfy((at) => at >= 5000 && at < 5100)]);
  });

  test.each([
    ['another route', (api) => api.get('users', named('new'))],
    ['another origin', sameRoute({ baseUrl: 'https://other.test' })],
    ['another scope', sameRoute({ scope: 'bob' })],
    ['a deadline that the line would outlast', sameRoute({ deadline: 3000 })],
  ])('goes at once with %s', async (_, call) => {
    expect(await whileLimited(call)).toMatchObject({ result: undefined, arrivals: [100] });
  });

  test('that is aborted in the line ends at once, with nothing sent', async () => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 300);
    const write = (api) =>
      api.post('orders/{id}', named('new', { params: { id: 2 }, signal: controller.signal }));
    expect(await whileLimited(write, 'POST')).toMatchObject({
      result: { name: 'AbortError', outcome: 'not-applied', attempts: 0 },
      tookMs: 200,
      arrivals: [],
    });
  });
});

test('a new call at the back of a line too long for its deadline still makes one attempt', async () => {
  const { api, arrivalsOf } = setUp(tokenBucket(5));
  const crowd = times(100, () => api.get('orders'));
  await vi.advanceTimersByTimeAsync(100);
  const { result, tookMs } = await runOut(api.get('orders', named('new', { deadline: 3000, retry: false })));
  await crowd;
  expect([undefined, 'ProblemError']).toContain(result?.name);
  expect(arrivalsOf('new')).toHaveLength(1);
  expect(tookMs).toBeLessThan(3000);
});

test('a write with no key is never resent, however well the line moves', async () => {
  const { api, seen } = setUp(tokenBucket(5));
  const { result } = await runOut(
    times(40, (n) => (n % 2 ? api.get('orders') : api.post('orders', named('write')))),
  );
  expect(seen.filter(({ name }) => name === 'write')).toHaveLength(20);
  expect(result.filter(Boolean).map(({ method, status }) => `${method} ${status}`)).toEqual(
    Array(17).fill('POST 429'),
  );
});

test('a call that is slow to answer holds up the line for a second at most', async () => {
  const closed = closedFor(1000);
  const { api, arrivalsOf } = setUp(closed, {
    latencyMs: (name) => (name === 'slow' && !closed(Date.now()) ? 20_000 : 10),
  });
  await runOut(Promise.all([api.get('orders', named('slow')), api.get('orders', named('next'))]));
  expect([arrivalsOf('slow'), arrivalsOf('next')]).toEqual([
    [0, 1010],
    [0, 2010],
  ]);
});
