import { memoryStore } from 'surefetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { useMockApi } from '../../support/mock-api.js';
import { connect, created } from './fixtures.js';

const { answer } = useMockApi();

test.each([
  ['a key with a line break', { idempotencyKey: 'a\nb' }, 'idempotencyKey'],
  ['a key outside ASCII', { idempotencyKey: 'clé' }, 'idempotencyKey'],
  ['an empty key', { idempotencyKey: '' }, 'idempotencyKey'],
  ['a blank key', { idempotencyKey: '  ' }, 'idempotencyKey'],
  ['an empty header', { headers: { 'Idempotency-Key': '' } }, 'headers.idempotency-key'],
  ['a key and the header', { idempotencyKey: 'a', headers: { 'Idempotency-Key': 'b' } }, 'only one'],
  ['an intent and a key', { intent: 'a', idempotencyKey: 'b' }, 'only one'],
  ['an intent and the header', { intent: 'a', headers: { 'Idempotency-Key': 'b' } }, 'only one'],
  ['an empty intent', { intent: '' }, 'intent'],
  ['an intent on a read', { intent: 'a', safe: true }, 'intent is for writes'],
  ['a key on a read', { idempotencyKey: 'a', safe: true }, 'idempotencyKey is for writes'],
  ['an intent without idempotency', { intent: 'a', idempotency: false }, 'idempotency'],
  ['an intent with a stream', { intent: 'a', body: new Blob(['a']).stream() }, 'stream'],
  ['a retention of 0', { idempotency: { retention: 0 } }, 'idempotency.retention'],
  ['an unknown format', { idempotency: { format: 'raw' } }, 'idempotency.format'],
  ['a header name with a space', { idempotency: { header: 'a b' } }, 'idempotency.header'],
])('%s is a TypeError, with nothing sent or stored', async (_, options, words) => {
  const seen = answer(created);
  const api = connect({ store: memoryStore() });
  const error = await failureOf(api.post('payments', options));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toContain(words);
  expect([seen, await api.intents.list()]).toEqual([[], []]);
});

test('intents need a store, and belong on a call', async () => {
  const seen = answer(created);
  const api = connect();
  const { list, get, forget, prune } = api.intents;
  const uses = [
    api.post('payments', { intent: 'a' }),
    list(),
    get('a'),
    forget('a'),
    prune({ olderThan: 0 }),
  ];
  for (const error of await Promise.all(uses.map(failureOf))) {
    expect(error).toMatchObject({ name: 'TypeError', message: expect.stringContaining('store') });
  }
  expect(() => connect({ store: memoryStore(), intent: 'a' })).toThrow('intent belongs on a call');
  expect(seen).toEqual([]);
});

test('a key is not stored without an intent', async () => {
  answer(created);
  const api = connect({ store: memoryStore() });
  await api.post('payments');
  expect(await api.intents.list()).toEqual([]);
});
