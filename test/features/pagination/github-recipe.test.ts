import { afterEach, expect, test, vi } from 'vitest';
import { issues } from '../../../docs/examples/recipes/github.js';
import { fakeFetch, runOut, useFakeClock } from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

useFakeClock();
afterEach(() => void vi.unstubAllGlobals());

const SECONDARY = { message: 'You have exceeded a secondary rate limit. Please wait a few minutes.' };
const UNSPENT = { 'x-ratelimit-remaining': '4000', 'x-ratelimit-reset': '3000' };

/** Lists issues against a `fetch` that rejects once. */
async function listAfter(refusal) {
  const { fetch, seen } = fakeFetch(refusal, reply(200, [1]));
  vi.stubGlobal('fetch', fetch);
  const listing = issues('t', 'acme', 'shop').toArray();
  return { ...(await runOut(listing)), requests: seen.length };
}

test.each([
  [403, {}, 60_000],
  [429, {}, 60_000],
  [403, { 'retry-after': '5' }, 5000],
])('the recipe waits out a secondary limit that comes as a %i with %j', async (status, headers, tookMs) => {
  const listed = await listAfter(reply(status, SECONDARY, { ...UNSPENT, ...headers }));
  expect(listed).toEqual({ result: [1], tookMs, requests: 2 });
});

test('the recipe fails at once for a lack of rights', async () => {
  const listed = await listAfter(reply(403, { message: 'Resource not accessible' }, UNSPENT));
  expect(listed).toMatchObject({ result: { status: 403, detail: 'Resource not accessible' }, requests: 1 });
});
