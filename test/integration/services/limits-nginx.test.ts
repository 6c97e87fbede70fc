import { createClient } from 'surefetch';
import { expect, onTestFinished, test } from 'vitest';
import { launchLimiter } from '../../support/nginx.js';

const CALLS = 150;

test.each([
  ['a burst and its default 503', { burst: 50 }, 'GET 503'],
  ['no burst and its default 503', { burst: 0 }, 'GET 503'],
  ['no burst and 429', { burst: 0, status: 429 }, 'GET 429'],
])('every call gets through limit_req with %s', async (_, settings, refusal) => {
  const { url, requests, stop } = await launchLimiter({ perSecond: 50, ...settings });
  onTestFinished(stop);
  const api = createClient({ baseUrl: url });

  const orders = await Promise.all(
    Array.from({ length: CALLS }, (_, id) => api.get('orders/{id}', { params: { id } })),
  );
  expect(orders).toEqual(Array(CALLS).fill({ ok: true }));
  expect(new Set(requests())).toEqual(new Set(['GET 200', refusal]));
});
