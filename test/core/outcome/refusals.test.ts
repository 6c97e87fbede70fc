import { createClient } from 'surefetch';
import { describe, expect, test, vi } from 'vitest';
import { fakeFetch, partBody, runOut, useFakeClock } from '../../support/fakes.js';
import { BASE_URL, reply } from '../../support/mock-api.js';

useFakeClock();

async function call(method: string, options: object, ...replies) {
  const { fetch, seen } = fakeFetch(...replies);
  const api = createClient({ baseUrl: BASE_URL, fetch, auth: () => 'Bearer a' });
  return { ...(await runOut(api.request(method, 'orders', options))), requests: seen.length };
}

describe('a status from isRefusal', () => {
  const isRefusal = ({ code }) => code;
  const failing = (code, headers?) => reply(200, { code }, headers);
  const fine = reply(200, { id: 1 });

  test.each([
    [500, 'unknown'],
    [503, 'unknown'],
    [429, 'not-applied'],
    [404, 'not-applied'],
    [true, 'not-applied'],
    [3, 'not-applied'],
    [50001, 'not-applied'],
  ])('%j makes a keyless write %s, and the error keeps the status that was sent', async (code, outcome) => {
    const onSettled = vi.fn();
    expect(await call('POST', { isRefusal, onSettled }, failing(code), fine)).toMatchObject({
      result: { name: 'ProblemError', status: 200, body: { code }, outcome },
      requests: 1,
    });
    expect(onSettled.mock.calls[0][0].status).toBe(200);
  });

  test.each([0, 200, false])('%j is a success', async (code) => {
    expect((await call('POST', { isRefusal }, failing(code))).result.data).toEqual({ code });
  });

  test.each([
    ['GET', 500, {}],
    ['POST', 500, { idempotency: true }],
    ['POST', 429, { retry: { notApplied: true } }],
    ['POST', 401, {}],
  ])('a %s is sent again after %i, with %j', async (method, code, options) => {
    const ending = await call(method, { isRefusal, ...options }, failing(code), fine);
    expect(ending).toMatchObject({ result: { data: { id: 1 } }, requests: 2 });
  });

  test('429 waits for a reset that only a rate limit is read for', async () => {
    const { tookMs } = await call('GET', { isRefusal }, failing(429, { 'x-ratelimit-reset': '30' }), fine);
    expect(tookMs).toBeGreaterThanOrEqual(30_000);
  });
});

describe('a refusal whose body is cut short', () => {
  const problem = { type: 'urn:declined', errors: [{ pointer: '#/card', detail: 'Expired.' }] };
  const replay = reply(402, problem, { 'idempotent-replayed': 'true' });

  test.each([
    ['POST', { idempotency: true }, 'breaks'],
    ['POST', { idempotency: true }, 'stalls'],
    ['PUT', {}, 'breaks'],
    ['GET', {}, 'breaks'],
  ])('is asked for again by a %s with %j, when it %s', async (method, options, how) => {
    expect(await call(method, options, partBody(402, how), replay)).toMatchObject({
      result: { type: 'urn:declined', fieldErrors: [{ path: ['card'] }], outcome: 'not-applied' },
      requests: 2,
    });
  });

  test('is asked for again in a browser, which may take the part for the whole', async ({
    onTestFinished,
  }) => {
    vi.stubGlobal('isSecureContext', true);
    onTestFinished(() => void vi.unstubAllGlobals());
    const short = () => new Response('{"ty', { status: 402, headers: { 'content-length': '200' } });
    expect((await call('POST', { idempotency: true }, short, replay)).result.type).toBe('urn:declined');
  });

  test.each([
    ['only once', { idempotency: true }, 2],
    ['never with no key', { retry: { notApplied: true } }, 1],
    ['never with retries off', { idempotency: true, retry: false }, 1],
  ])('is asked for again %s, and the error says what is missing', async (_, options, requests) => {
    expect(await call('POST', options, partBody(402, 'breaks'))).toMatchObject({
      result: { status: 402, outcome: 'not-applied', message: expect.stringContaining('body was truncated') },
      requests,
    });
  });
});
