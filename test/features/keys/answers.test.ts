import { memoryStore } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';
import { connect, created, keysOf, PAY, REPLAYED, replayed, times } from './fixtures.js';

const { answer } = useMockApi();

describe('a replay marker', () => {
  test.each([
    [REPLAYED, true],
    [{ 'chargebee-idempotency-replayed': 'true' }, true],
    [{ 'Idempotent-Replayed': 'True' }, true],
    [{ 'Idempotent-Replayed': 'false' }, false],
    [{}, false],
  ])('%j sets replayed to %s, on a result and on a problem', async (headers, expected) => {
    answer(reply(201, {}, headers), reply(402, {}, headers));
    const api = connect();
    expect((await api.request('POST', 'payments')).replayed).toBe(expected);
    expect((await failureOf(api.post('payments'))).replayed).toBe(expected);
  });

  test.each([
    [402, 'not-applied'],
    [409, 'not-applied'],
    [429, 'not-applied'],
    [500, 'unknown'],
  ])('makes a %i final, and a lost attempt %s', async (status, outcome) => {
    answer(networkError, reply(status, {}, { ...REPLAYED, 'x-should-retry': 'true' }), created);
    const eager = { retry: { when: () => true }, idempotency: { inProgress: () => true } };
    const error = await failureOf(connect().post('payments', eager));
    expect(error).toMatchObject({ status, outcome, attempts: 2 });
  });

  test('is needed to settle doubt', async () => {
    answer(networkError, reply(402));
    expect((await failureOf(connect().post('payments'))).outcome).toBe('unknown');
  });
});

describe.each([409, 423])('an unmarked %i', (status) => {
  const busy = reply(status);

  test.each([
    ['a reset', networkError],
    ['a 5xx', reply(502)],
  ])('after %s is polled beyond retry.limit, with one key', async (_, lost) => {
    const seen = answer(lost, ...times(5, busy), replayed);
    const result = await connect().request('POST', 'payments', { retry: { limit: 1 } });
    expect(result).toMatchObject({ attempts: 7, replayed: true });
    expect(new Set(keysOf(seen)).size).toBe(1);
  });

  test('on a pending intent is polled beyond retry.limit', async () => {
    answer(networkError, ...times(5, busy), replayed);
    const api = connect({ store: memoryStore() });
    await failureOf(api.post('payments', { ...PAY, retry: false }));
    expect((await api.request('POST', 'payments', { ...PAY, retry: { limit: 1 } })).attempts).toBe(6);
  });

  test.each([
    ['a new key', {}, busy],
    ['a new intent', PAY, busy],
    ["the caller's key", { idempotencyKey: 'a' }, busy],
    ['a key that only met a 429', {}, reply(429)],
  ])('to %s may be an ordinary conflict, so it stays within retry.limit', async (_, options, first) => {
    answer(first, busy);
    const error = await failureOf(connect({ store: memoryStore() }).post('payments', options));
    expect(error).toMatchObject({ status, attempts: 4, outcome: 'unknown' });
  });

  test('to a request with no key is a plain refusal', async () => {
    answer(busy);
    const error = await failureOf(connect().put('payments/1'));
    expect(error).toMatchObject({ status, attempts: 1, outcome: 'not-applied' });
  });
});

test('polling ends with the deadline, in doubt', async () => {
  const seen = answer(networkError, reply(409), reply(409, {}, { 'Retry-After': '121' }));
  const error = await failureOf(connect().post('payments', { retry: { limit: 1 } }));
  expect(error).toMatchObject({ status: 409, outcome: 'unknown', retryAfter: 121_000 });
  expect(seen).toHaveLength(3);
});

describe('inProgress', () => {
  const adyen = (inProgress) => connect({ idempotency: { inProgress } });

  test('can call another status "still running"', async () => {
    answer(networkError, ...times(5, reply(422, { errorCode: '704' })), reply(422, { errorCode: '100' }));
    const error = await failureOf(
      adyen((problem) => problem.extensions.errorCode === '704').post('payments'),
    );
    expect(error).toMatchObject({ attempts: 7, extensions: { errorCode: '100' } });
  });

  test('can call a 409 a plain refusal', async () => {
    answer(reply(409));
    const error = await failureOf(adyen(() => false).post('payments'));
    expect(error).toMatchObject({ attempts: 1, outcome: 'not-applied' });
  });

  test.each([
    ['returns nothing', () => undefined],
    ['throws', (problem) => problem.body.error.code === 'busy'],
  ])('leaves the default in place if it %s', async (_, inProgress) => {
    answer(reply(409), created);
    expect((await adyen(inProgress).request('POST', 'payments')).attempts).toBe(2);
  });

  test('is asked about every unmarked failing status, and nothing else', async () => {
    answer(networkError, reply(503), reply(429), reply(402, {}, REPLAYED));
    const asked: number[] = [];
    await failureOf(adyen(({ status }) => void asked.push(status)).post('payments'));
    expect(asked).toEqual([503, 429]);
  });
});
