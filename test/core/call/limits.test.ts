import { getEventListeners } from 'node:events';
import { AbortError, createClient, TimeoutError } from 'surefetch';
import { withStreams } from 'surefetch/lite';
import { describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, partBody, quickClient, runOut, stall, useFakeClock } from '../../support/fakes.js';
import { BASE_URL, reply } from '../../support/mock-api.js';

useFakeClock();

const leftovers = (signal) => [vi.getTimerCount(), getEventListeners(signal, 'abort').length];
const stallingRefresh = ({ refresh }) => (refresh ? stall() : 'Bearer a');
const PLACES = [
  ['auth', reply(204), { auth: stall }],
  ['a refresh', reply(401), { auth: stallingRefresh }],
  ['the headers', stall, {}],
  ['the body', partBody(200, 'stalls'), {}],
  ['a schema', reply(200, {}), { schema: { '~standard': { validate: stall } } }],
];

describe('time', () => {
  test.each([
    ['the headers', stall],
    ['the body', partBody(200, 'stalls')],
  ])('an attempt that stalls on %s ends after 30 seconds, and its request is aborted', async (_, given) => {
    const { fetch, seen } = fakeFetch(given);
    const { result, tookMs } = await runOut(quickClient({ fetch }).post('orders'));
    expect(result).toBeInstanceOf(TimeoutError);
    expect(result.message).toContain('timeout');
    expect([tookMs, seen[0].request.signal.aborted]).toEqual([30_000, true]);
  });

  test('each attempt has its own timeout, and the call ends after 2 minutes', async () => {
    const { fetch } = fakeFetch(stall);
    const { result, tookMs } = await runOut(
      createClient({ fetch, retry: { limit: Infinity } }).get(BASE_URL),
    );
    expect(result).toMatchObject({ name: 'TimeoutError', attempts: 4 });
    expect(result.message).toContain('deadline');
    expect(tookMs).toBe(120_000);
  });

  test.each(PLACES)('the deadline ends a call that waits on %s', async (_, given, options) => {
    const { fetch } = fakeFetch(given);
    const { result, tookMs } = await runOut(quickClient({ fetch, deadline: 500 }).get('orders', options));
    expect([result.name, tookMs]).toEqual(['TimeoutError', 500]);
  });

  test.each([Infinity, 2 ** 33])('limits of %d let an answer take 50 days', async (limit) => {
    const { fetch } = fakeFetch(async () => {
      for (let day = 0; day < 50; day++) await new Promise((resolve) => setTimeout(resolve, 86_400_000));
      return Response.json('late');
    });
    const { result } = await runOut(quickClient({ fetch, timeout: limit, deadline: limit }).post('orders'));
    expect(result).toBe('late');
  });
});

describe('an abort', () => {
  test.each([
    ...PLACES,
    ['an error body', partBody(500, 'stalls'), {}],
    ['a retry', reply(429, {}, { 'retry-after': '60' }), {}],
  ])('ends a call that waits on %s at once, and leaves nothing behind', async (_, given, options) => {
    const { fetch } = fakeFetch(given);
    const controller = new AbortController();
    const failure = failureOf(
      quickClient({ fetch }).get('orders', { ...options, signal: controller.signal }),
    );
    await vi.advanceTimersByTimeAsync(100);
    expect(leftovers(controller.signal)[1]).toBe(1);

    controller.abort('gone');
    const error = await failure;
    expect(error).toBeInstanceOf(AbortError);
    expect(error.cause).toBe('gone');
    expect(leftovers(controller.signal)).toEqual([0, 0]);
  });

  test('before the call sends nothing and asks auth for nothing', async () => {
    const { fetch, seen } = fakeFetch(reply(204));
    const auth = vi.fn();
    const error = await failureOf(
      quickClient({ fetch, auth }).post('orders', { signal: AbortSignal.abort() }),
    );
    expect(error).toMatchObject({ name: 'AbortError', outcome: 'not-applied', attempts: 0 });
    expect([seen, auth.mock.calls]).toEqual([[], []]);
  });

  test.each([0, 1, 2])('comes from a client, one that extends it, or the call (%i)', async (index) => {
    const controllers = [0, 1, 2].map(() => new AbortController());
    const [first, second, third] = controllers.map(({ signal }) => ({ signal }));
    const { fetch, seen } = fakeFetch(stall);
    const failure = failureOf(
      quickClient({ fetch, ...first })
        .extend(second)
        .post('orders', third),
    );
    await vi.advanceTimersByTimeAsync(0);
    controllers[index].abort(index);

    expect(await failure).toMatchObject({ name: 'AbortError', cause: index, outcome: 'unknown' });
    expect(seen[0].request.signal.aborted).toBe(true);
    for (const { signal } of controllers) expect(leftovers(signal)).toEqual([0, 0]);
  });

  test('reaches 50 calls through one listener', async () => {
    const controller = new AbortController();
    const api = quickClient({ fetch: fakeFetch(reply(204), stall).fetch, signal: controller.signal });
    const calls = Promise.allSettled(Array.from({ length: 51 }, () => api.get('orders')));
    await vi.advanceTimersByTimeAsync(0);
    expect(leftovers(controller.signal)).toEqual([50, 1]);
    controller.abort();
    expect((await calls).filter(({ reason }) => reason instanceof AbortError)).toHaveLength(50);
  });

  test('that comes once the answer is whole does not take the result away', async () => {
    const controller = new AbortController();
    const parseJson = (text) => {
      controller.abort();
      return JSON.parse(text);
    };
    const api = quickClient({ fetch: fakeFetch(reply(201, 'paid')).fetch, parseJson });
    expect(await api.post('payments', { signal: controller.signal })).toBe('paid');
  });
});

test.each([200, 404])('a call that ends on a %i leaves no timer or listener', async (status) => {
  const { signal } = new AbortController();
  const { fetch, seen } = fakeFetch(reply(status, {}));
  await Promise.allSettled([quickClient({ fetch, signal, auth: async () => 'Bearer a' }).get('orders')]);
  expect(seen).toHaveLength(1);
  expect(leftovers(signal)).toEqual([0, 0]);
});

test('with no other limit, a body that stalls ends at the default idleTimeout', async () => {
  const { fetch } = fakeFetch(partBody(200, 'stalls'));
  const api = quickClient({ use: [withStreams], fetch, timeout: Infinity, deadline: Infinity, retry: false });
  const { result, tookMs } = await runOut(api.get('orders'));
  expect([result.name, tookMs]).toEqual(['TimeoutError', 300_000]);
});
