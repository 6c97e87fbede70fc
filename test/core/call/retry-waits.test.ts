import { createClient } from 'surefetch';
import { afterEach, expect, test, vi } from 'vitest';
import { fakeFetch, runOut, useFakeClock } from '../../support/fakes.js';
import { BASE_URL, reply } from '../../support/mock-api.js';

useFakeClock();
afterEach(() => vi.restoreAllMocks());

/** Far from our own clock. */
const date = 'Sat, 06 Nov 2010 08:49:00 GMT';
const epochSeconds = Date.parse(date) / 1000;

/** The time between one request and the next, on the fake clock. */
async function gapsOf(failure, options) {
  const times = [];
  const { fetch } = fakeFetch(() => {
    times.push(Date.now());
    return failure();
  });
  await runOut(createClient({ fetch, ...options }).get(BASE_URL));
  return times.slice(1).map((time, index) => time - times[index]);
}

test.each([
  [0, [125, 250, 500, 1000, 2000, 4000, 5000, 5000]],
  [0.99999, [250, 500, 1000, 2000, 4000, 8000, 10_000, 10_000]],
])('by default, draws of %f give the waits %j', async (random, expected) => {
  vi.spyOn(Math, 'random').mockReturnValue(random);
  expect(await gapsOf(reply(503), { retry: { limit: 8 } })).toEqual(expected);
});

test.each([
  [503, { 'retry-after': '20' }, 20_000],
  [500, { 'retry-after': '1.5' }, 1500],
  [429, { 'retry-after': 'Sat, 06 Nov 2010 08:49:37 GMT', date }, 37_000],
  [429, { 'retry-after-ms': '700', 'retry-after': '1' }, 700],
  [429, { ratelimit: '"default";r=0;t=30' }, 30_000],
  [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${epochSeconds + 45}`, date }, 45_000],
])('a %i with %j waits %i ms', async (status, headers, expected) => {
  expect(await gapsOf(reply(status, {}, headers), { retry: { limit: 1 } })).toEqual([expected]);
});

test.each(['0', 'soon'])('Retry-After: %s leaves the backoff in force', async (value) => {
  vi.spyOn(Math, 'random').mockReturnValue(0);
  expect(await gapsOf(reply(503, {}, { 'retry-after': value }))).toEqual([125, 250, 500]);
});

test('a wait too long for one timer is waited in full', async () => {
  const failure = reply(503, {}, { 'retry-after': '3000000' });
  expect(await gapsOf(failure, { deadline: Infinity, retry: { limit: 1 } })).toEqual([3_000_000_000]);
});

test.each([121, 99_999_999_999])(
  'a wait of %i seconds, past the deadline, throws at once',
  async (seconds) => {
    const { fetch } = fakeFetch(reply(429, {}, { 'retry-after': `${seconds}` }));
    const { result, tookMs } = await runOut(createClient({ fetch }).get(BASE_URL));
    expect(result).toMatchObject({ status: 429, attempts: 1, retryAfter: seconds * 1000 });
    expect(tookMs).toBe(0);
  },
);

test('earlier waits count towards the deadline', async () => {
  expect(await gapsOf(reply(503, {}, { 'retry-after': '50' }))).toEqual([50_000, 50_000]);
});
