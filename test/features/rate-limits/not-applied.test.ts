import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { runOut, useFakeClock } from '../../support/fakes.js';
import { BASE_URL } from '../../support/mock-api.js';

useFakeClock();

test('writes with no key join a rate limit’s line, with retry.notApplied', async () => {
  const takenIn = new Map<number, number>();
  let requests = 0;
  async function fetch() {
    requests++;
    const second = Math.floor(performance.now() / 1000);
    takenIn.set(second, (takenIn.get(second) ?? 0) + 1);
    if (takenIn.get(second) <= 5) return new Response(null, { status: 204 });
    return new Response(null, { status: 429, headers: { 'retry-after': '1' } });
  }
  const api = createClient({ baseUrl: BASE_URL, fetch, retry: { notApplied: true } });
  const writes = Array.from({ length: 100 }, () => api.patch('contacts/1'));
  const { result } = await runOut(Promise.allSettled(writes));

  expect(result.filter(({ status }) => status === 'rejected')).toEqual([]);
  expect(requests).toBeLessThan(400);
});
