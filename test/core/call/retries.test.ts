import { describe, expect, test, vi } from 'vitest';
import {
  fakeFetch,
  partBody,
  quickClient,
  runOut,
  socketError,
  stall,
  useFakeClock,
} from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

useFakeClock();

/** How many requests a call makes when every one fails in the same way. */
async function requestsFor(failure, method = 'GET', options = {}) {
  const { fetch, seen } = fakeFetch(failure);
  const { result } = await runOut(quickClient({ fetch, timeout: 100 }).request(method, 'orders', options));
  expect(result.attempts).toBe(seen.length);
  return seen.length;
}

const TRANSIENT = [
  ['a 503', reply(503)],
  ['a 429 that asks for a retry', reply(429, {}, { 'retry-after': '0', 'x-should-retry': 'true' })],
  ['a reset', socketError('ECONNRESET')],
  ['a refused connection', socketError('ECONNREFUSED')],
  ['a network failure in any words', () => Promise.reject(new TypeError('Verbindung verloren'))],
  ['a rejection that is no Error', () => Promise.reject('offline')],
  ['a timeout', stall],
  ['a body cut short', partBody(200, 'breaks')],
];

describe.each(TRANSIENT)('after %s', (_, failure) => {
  test.each([
    ['GET', {}],
    ['PUT', {}],
    ['POST', { safe: true }],
    ['POST', { idempotency: true }],
  ])('a %s with %j is retried three times', async (method, options) => {
    expect(await requestsFor(failure, method, options)).toBe(4);
  });

  test.each(['POST', 'PATCH', 'PURGE'])(
    'a %s with no key is not, whatever retry.when says',
    async (method) => {
      expect(await requestsFor(failure, method, { retry: { when: () => true } })).toBe(1);
    },
  );
});

test.each(['HEAD', 'OPTIONS', 'QUERY', 'DELETE'])('%s is retried too', async (method) => {
  expect(await requestsFor(reply(503), method)).toBe(4);
});

test('of all failing statuses, only the listed ones are retried', async () => {
  const retried = [];
  for (let status = 400; status < 540; status++) {
    if ((await requestsFor(reply(status))) > 1) retried.push(status);
  }
  expect(retried).toEqual([408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529]);
});

test('a certificate error is not retried', async () => {
  expect(await requestsFor(socketError('CERT_HAS_EXPIRED'))).toBe(1);
});

test.each([
  [false, 1],
  [{ limit: 0 }, 1],
  [{ limit: 1 }, 2],
  [{ limit: 12 }, 13],
])('retry: %j makes %i requests', async (retry, expected) => {
  expect(await requestsFor(reply(503), 'GET', { retry })).toBe(expected);
});

test.each([
  [400, { 'stripe-should-retry': 'true' }, 4],
  [500, { 'stripe-should-retry': 'false' }, 1],
  [409, { 'x-should-retry': 'true' }, 4],
  [429, { 'x-should-retry': 'false', 'retry-after': '1' }, 1],
  [503, { 'x-should-retry': 'maybe' }, 4],
  [400, { 'x-should-retry': '1' }, 1],
  [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' }, 4],
  [403, { 'x-ratelimit-remaining': '5', 'x-ratelimit-reset': '1' }, 1],
  [403, { 'retry-after': '1' }, 4],
  [403, { 'retry-after-ms': '20' }, 4],
  [403, { 'retry-after': 'never' }, 1],
  [403, { 'x-ratelimit-reset': '1' }, 1],
  [404, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' }, 1],
  [400, { 'retry-after': '1' }, 1],
  [500, { 'x-should-retry': 'true', 'idempotent-replayed': 'true' }, 1],
])('a %i with %j makes %i requests', async (status, headers, expected) => {
  expect(await requestsFor(reply(status, {}, headers), 'POST', { idempotency: true })).toBe(expected);
});

test.each([
  [418, 'true', () => true, 4],
  [503, 'false', () => false, 1],
  [503, 'nothing', () => undefined, 4],
  [418, 'a promise', async () => true, 1],
  [503, 'by throwing', () => JSON.parse(''), 4],
])('a %i where retry.when answers %s', async (status, _, answer, expected) => {
  const when = vi.fn(answer);
  expect(await requestsFor(reply(status), 'GET', { retry: { when } })).toBe(expected);
  expect(when.mock.calls[0][0]).toMatchObject({ name: 'ProblemError', status });
});

test('a safe POST carries no key', async () => {
  const { fetch, seen } = fakeFetch(reply(204));
  await quickClient({ fetch, idempotency: true }).post('search', { safe: true });
  expect(seen[0].headers.has('idempotency-key')).toBe(false);
});

test('a key whose answer was cut short is polled past the limit while it is busy', async () => {
  const { fetch } = fakeFetch(partBody(201, 'breaks'), ...Array(6).fill(reply(409)), reply(201, 'paid'));
  expect((await runOut(quickClient({ fetch, idempotency: true }).post('payments'))).result).toBe('paid');
});

describe.each([404, 410])('a DELETE that gets %i', (status) => {
  async function remove(...before) {
    const { fetch } = fakeFetch(...before, reply(status, {}));
    return (await runOut(quickClient({ fetch, timeout: 100 }).delete('orders/1'))).result;
  }

  test.each([socketError('ECONNRESET'), stall, reply(502), partBody(200, 'breaks')])(
    'after an attempt that may have deleted it has succeeded (%$)',
    async (first) => {
      expect(await remove(first)).toBeUndefined();
    },
  );

  test.each([[[]], [[socketError('ECONNREFUSED')]], [[reply(429)]]])(
    'otherwise has failed (%$)',
    async (before) => {
      expect(await remove(...before)).toMatchObject({ status, outcome: 'not-applied' });
    },
  );
});
