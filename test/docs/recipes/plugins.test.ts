import { pino } from 'pino';
import { toFetch } from 'surefetch/fetch';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { etagCache } from '../../../docs/examples/recipes/etag-cache.js';
import { limiter } from '../../../docs/examples/recipes/limiter.js';
import { logging } from '../../../docs/examples/recipes/logging.js';
import { fakeFetch, quickClient, runOut, useFakeClock } from '../../support/fakes.js';
import { reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

describe('p-queue', () => {
  useFakeClock();

  /** Each answer takes `ms`. Notes when each request came, and how many were then in flight. */
  function slowServer(ms: number) {
    const startedAt = Date.now();
    const arrivals = [];
    let inFlight = 0;
    const { fetch } = fakeFetch(async () => {
      arrivals.push({ at: Date.now() - startedAt, inFlight: ++inFlight });
      await new Promise((resolve) => setTimeout(resolve, ms));
      inFlight--;
      return Response.json({});
    });
    return { fetch, arrivals };
  }

  test('limits how many go at once and in a second, and the wait is no part of the timeout', async () => {
    vi.useFakeTimers();
    const { fetch, arrivals } = slowServer(100);
    const api = quickClient({
      fetch,
      timeout: 150,
      retry: false,
      plugins: [limiter({ atOnce: 2, perSecond: 4 })],
    });
    const { result } = await runOut(Promise.all(Array.from({ length: 8 }, () => api.get('orders'))));
    expect(result).toEqual(Array(8).fill({}));
    expect(Math.max(...arrivals.map(({ inFlight }) => inFlight))).toBe(2);
    expect(arrivals.map(({ at }) => Math.floor(at / 1000))).toEqual([0, 0, 0, 0, 1, 1, 1, 1]);
  });

  test('a write that times out in the queue is not applied, and never leaves', async () => {
    vi.useFakeTimers();
    const { fetch, arrivals } = slowServer(500);
    const api = quickClient({ fetch, plugins: [limiter({ atOnce: 1, perSecond: 100 })] });
    const ahead = api.get('orders');
    const { result } = await runOut(api.post('payments', { deadline: 100 }));
    await ahead;
    expect(result).toMatchObject({ name: 'TimeoutError', outcome: 'not-applied', attempts: 0 });
    expect(arrivals).toHaveLength(1);
  });
});

test('pino gets a line for each attempt, under the id that the server saw, and no secret', async () => {
  const seen = answer(reply(503, { detail: 'token s3cret-token' }), reply(200, {}));
  const lines = [];
  const logger = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  await quickClient({ plugins: [logging(logger)] }).get('orders/{id}', {
    params: { id: 7 },
    query: { token: 's3cret-token' },
  });

  const requestId = seen[0].headers.get('x-request-id');
  expect(seen[1].headers.get('x-request-id')).toBe(requestId);
  expect(lines).toMatchObject([
    { requestId, route: 'orders/{id}', attempt: 1, error: { name: 'ProblemError', status: 503 } },
    { requestId, route: 'orders/{id}', attempt: 2, status: 200 },
  ]);
  expect(JSON.stringify(lines)).not.toContain('s3cret');
});

describe('the ETag cache', () => {
  const versioned = (state) => (request) =>
    request.headers.get('if-none-match') === state.etag
      ? reply(304)(request)
      : reply(200, state.body, { etag: state.etag })(request);

  test('answers a 304 with what it kept, takes a new version, and keeps scopes apart', async () => {
    const state = { etag: '"1"', body: { n: 1 } };
    const seen = answer(versioned(state));
    const api = quickClient({ plugins: [etagCache()] });
    const read = (options) => api.get('stock', { schema: z.object({ n: z.number() }), ...options });
    expect([await read(), await read(), await read({ scope: 'bob' })]).toEqual(Array(3).fill({ n: 1 }));
    Object.assign(state, { etag: '"2"', body: { n: 2 } });
    expect(await read()).toEqual({ n: 2 });
    expect(seen.map(({ headers }) => headers.get('if-none-match'))).toEqual([null, '"1"', null, '"1"']);
  });

  test('keeps no stream, and gives an SDK none of the parsed data that it kept', async () => {
    const seen = answer(versioned({ etag: '"1"', body: { n: 1 } }));
    const api = quickClient({ plugins: [etagCache()] });
    await api.get('stock');
    const read = () => toFetch(api)(seen[0].url, { headers: { accept: 'application/json' } });
    for (const response of [await read(), await read()]) expect(await response.json()).toEqual({ n: 1 });
  });

  test('serves the pages of a list', async () => {
    const seen = answer(versioned({ etag: '"1"', body: { data: [1, 2], next_cursor: null } }));
    const list = quickClient({ plugins: [etagCache()] }).paginate('orders');
    expect([await list.toArray(), await list.toArray()]).toEqual([
      [1, 2],
      [1, 2],
    ]);
    expect(seen[1].headers.get('if-none-match')).toBe('"1"');
  });
});
