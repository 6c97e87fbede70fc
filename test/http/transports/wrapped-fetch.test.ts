import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { answer, ok, play } from './servers.js';

test("a POST that a wrapper's own redirect made a GET is no success, even with redirect: 'follow'", async () => {
  const { url, seen } = await play(answer(301, { location: '/v2/orders' }), ok);
  const follow = (request, init) => fetch(request, { ...init, redirect: 'follow' });
  const api = createClient({ baseUrl: url, redirect: 'follow', fetch: follow });
  expect(await failureOf(api.post('orders', { json: {} }))).toMatchObject({ outcome: 'unknown' });
  expect(seen.map(({ url }) => url)).toEqual(['/orders', '/v2/orders']);
});
