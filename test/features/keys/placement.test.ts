import { memoryStore } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';
import { connect, created, keysOf, PAY, UUID_V4 } from './fixtures.js';

const { answer } = useMockApi();

describe("a vendor's header", () => {
  test.each([
    [{ format: 'bare' }, 'idempotency-key', ''],
    [{ header: 'PayPal-Request-Id', format: 'bare' }, 'paypal-request-id', ''],
    [{ header: 'X-Idempotency-Key' }, 'x-idempotency-key', '"'],
  ])('%j carries the key, and no other header does', async (idempotency, name, quote) => {
    const seen = answer(networkError, created);
    const { idempotencyKey } = await connect({ idempotency }).request('POST', 'payments');
    const carriers = seen.map(({ headers }) =>
      [...headers].filter(([, value]) => value.includes(idempotencyKey)),
    );
    expect(carriers).toEqual(Array(2).fill([[name, quote + idempotencyKey + quote]]));
  });

  test('may be set by hand on a call, and not on a client', async () => {
    const seen = answer(networkError, created);
    const api = connect({ idempotency: { header: 'PayPal-Request-Id' } });
    const headers = { 'paypal-request-id': 'mine' };
    await api.post('payments', { headers });
    expect(seen.map((request) => request.headers.get('paypal-request-id'))).toEqual(['mine', 'mine']);
    expect(() => api.extend({ headers })).toThrow('paypal-request-id');
  });

  test("stays when a call changes another of the client's idempotency options", async () => {
    const seen = answer(created);
    const api = connect({ idempotency: { header: 'X-Key', format: 'bare' } });
    await api.post('payments', { idempotency: { retention: 60_000 } });
    expect(seen[0].headers.get('x-key')).toMatch(UUID_V4);
  });
});

describe('a key in a body field', () => {
  const square = (options = {}) => connect({ idempotency: { field: 'idempotency_key' }, ...options });

  test("is in every attempt's body and in no header, and the caller's object is untouched", async () => {
    const seen = answer(networkError, created);
    const json = Object.freeze({ amount: 5 });
    const { idempotencyKey } = await square().request('POST', 'payments', { json });
    expect(idempotencyKey).toMatch(UUID_V4);
    expect(seen.map(({ text }) => text)).toEqual(
      Array(2).fill(`{"idempotency_key":"${idempotencyKey}","amount":5}`),
    );
    expect(keysOf(seen)).toEqual([null, null]);
  });

  test.each([
    ['no body', {}, '}'],
    ['an empty object', { json: {} }, '}'],
    ['an undefined member', { json: { idempotency_key: undefined } }, '}'],
    ['a nested member of that name', { json: { a: { idempotency_key: 1 } } }, ',"a":{"idempotency_key":1}}'],
    [
      'a 64-bit id',
      { json: {}, stringifyJson: () => ' {\n "id": 9007199254740993 }' },
      ',"id": 9007199254740993 }',
    ],
  ])('joins %s, which stays as it was serialised', async (_, options, rest) => {
    const seen = answer(created);
    await square().post('payments', { ...options, idempotencyKey: '$&"' });
    expect(seen[0].text).toBe(`{"idempotency_key":"$&\\""${rest}`);
    expect(seen[0].headers.get('content-type')).toBe('application/json');
  });

  const text = '{"idempotency_key":"mine"}';
  test.each([
    ['json', { json: { idempotency_key: 'mine' } }],
    ['toJSON', { json: { toJSON: () => ({ idempotency_key: 'mine' }) } }],
    ['stringifyJson', { json: { idempotencyKey: 'mine' }, stringifyJson: () => text }],
    ['a text body', { body: text }],
  ])("is the caller's own if %s puts it there", async (_, options) => {
    const seen = answer(reply(422));
    const error = await failureOf(square().post('payments', options));
    expect(error).toMatchObject({ idempotencyKey: 'mine', outcome: 'unknown' });
    expect(seen[0].text).toBe(text);
  });

  test('is added if the object has such a member but does not serialise it', async () => {
    const seen = answer(networkError, created);
    await square().post('payments', { json: Object.create({ idempotency_key: 'inherited' }) });
    expect(JSON.parse(seen[0].text).idempotency_key).toMatch(UUID_V4);
    expect(seen[1].text).toBe(seen[0].text);
  });

  test('comes back from the store under an intent', async () => {
    const seen = answer(created);
    const api = square({ store: memoryStore() });
    await api.post('payments', PAY);
    await api.post('payments', PAY);
    const { key } = await api.intents.get('pay');
    expect(seen.map(({ text }) => JSON.parse(text))).toEqual(
      Array(2).fill({ idempotency_key: key, amount: 5 }),
    );
  });

  test('is in the body that auth signs', async () => {
    const seen = answer(created);
    await square({ auth: ({ body }) => ({ signed: body }) }).post('payments', { json: {} });
    expect(seen[0].headers.get('signed')).toBe(seen[0].text);
  });

  test('is left out of a search and a PUT', async () => {
    const seen = answer(created);
    await square().post('search', { json: [1], safe: true });
    await square().put('payments/1', { json: {} });
    expect(seen.map(({ text }) => text)).toEqual(['[1]', '{}']);
  });

  test.each([
    ['an array', { json: [] }],
    ['null', { json: null }],
    ['text that only starts like JSON', { body: '{amount' }],
    ['a form', { body: new FormData() }],
    ['bytes', { body: new Uint8Array(1) }],
    ['a key that is a number', { json: { idempotency_key: 5 } }],
    ['a second key', { json: { idempotency_key: 'a' }, idempotencyKey: 'b' }],
  ])('cannot go with %s', async (_, options) => {
    const seen = answer(created);
    const error = await failureOf(square().post('payments', options));
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toMatch(/idempotency\.field|json\.idempotency_key/);
    expect(seen).toEqual([]);
  });
});
