import { expect, test } from 'vitest';
import { quickClient, runOut } from '../../support/fakes.js';
import { silentBucket } from '../../support/limiters.js';
import { times, useSimulation } from './limited-api.js';

useSimulation();

test('calls whose 200 isRefusal takes for a 429 form a line, and all get through', async () => {
  const limit = silentBucket(10);
  const api = quickClient({
    retry: undefined,
    fetch: async () => Response.json({ ok: !limit(Date.now()) }),
    isRefusal: ({ ok }) => !ok && 429,
  });
  const { result } = await runOut(times(100, () => api.get('orders')));
  expect(result).toEqual(Array(100).fill({ ok: true }));
});
