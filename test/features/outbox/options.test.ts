import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL } from '../../support/mock-api.js';
import { clientOn, outboxOn, withEntries } from './setup.js';

const sound = { baseUrl: BASE_URL, store: memoryStore(), scope: 'acme', idempotency: { retention: 1000 } };

test.each([
  ['store', { store: undefined }],
  ['scope', { scope: undefined }],
  ['idempotency.retention', { idempotency: true }],
  ['idempotency.reserve', { idempotency: { retention: 1000, reserve: 'slots' } }],
])('a client that is unfit for an outbox is refused, naming %s', (name, client) => {
  const create = () => createOutbox(createClient({ ...sound, ...client }));
  expect(create).toThrow(TypeError);
  expect(create).toThrow(name);
});

test.each([
  { concurrency: 0 },
  { concurrency: 1.5 },
  { prefetch: 100 },
  { lease: Infinity },
  { onParked: 1 },
  { retries: 1 },
  { scopes: 'acme' },
  { maxAttempts: 0 },
  { canSend: true },
])('createOutbox refuses %j by name', (options) => {
  expect(() => createOutbox(clientOn(memoryStore()), options)).toThrow(Object.keys(options)[0]);
});

const credentials = [
  'Authorization',
  'Proxy-Authorization',
  'Cookie',
  'X-Api-Key',
  'X-Auth-Token',
  'X-Functions-Key',
];

test.each([
  ['method', 'GET', 'payments', {}],
  ['path', 'POST', 'https://other.test/payments', {}],
  ['path', 'POST', 'https://user:hunter2@api.test/v1/payments', {}],
  ['path', 'POST', '//user:hunter2@api.test/v1/payments', {}],
  ['path', 'POST', ' https://user:hunter2@api.test/v1/payments', {}],
  ['params.id', 'POST', 'orders/{id}', {}],
  ['options', 'POST', 'payments', null],
  ['stream', 'POST', 'payments', { body: new ReadableStream() }],
  ['json', 'POST', 'payments', { json: 1n }],
  ['meta', 'POST', 'payments', { meta: 1n }],
  ['lane', 'POST', 'payments', { lane: '' }],
  ['id', 'POST', 'payments', { id: 7 }],
  ['as', 'POST', 'payments', { as: 'stream' }],
  ['runAt', 'POST', 'payments', { runAt: '2030-01-01' }],
  ['runAt', 'POST', 'payments', { runAt: new Date('never') }],
  ['runAt', 'POST', 'payments', { runAt: Infinity }],
  ['resumable', 'POST', 'files', { json: {}, resumable: {} }],
  ['upload', 'POST', 'files', { body: new Blob(['a']), resumable: {} }],
  ['intent', 'POST', 'payments', { intent: '' }],
  ['transaction', 'POST', 'payments', { transaction: {} }],
  ['key', 'POST', 'payments', { headers: { 'Idempotency-Key': 'mine' } }],
  ...credentials.map((name) => [name.toLowerCase(), 'POST', 'payments', { headers: { [name]: 'hunter2' } }]),
])('add refuses a bad %s, and stores nothing', async (name, method, path, options) => {
  const { outbox } = outboxOn(memoryStore());
  const error = await failureOf(outbox.add(method, path, options));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toContain(name);
  expect(error.message).not.toContain('hunter2');
  expect(await outbox.list()).toEqual([]);
});

test.each(['Lock-Token', 'X-Continuation-Token', 'X-Tokenizer', 'X-Secretary'])(
  'add does not take %s for a credential',
  async (name) => {
    const { outbox } = outboxOn(memoryStore());
    const id = await outbox.add('PUT', 'files/a', { headers: { [name]: 'a' } });
    expect(await outbox.list()).toMatchObject([{ id }]);
  },
);

test('a lease with a fraction reaches the store as whole milliseconds', async () => {
  const store = memoryStore();
  const leases = [];
  const claim = (owner, request) => {
    leases.push(request.leaseMs);
    return store.entries.claim(owner, request);
  };
  await outboxOn(withEntries(store, { claim }), { lease: 1000 / 3 }).outbox.flush();
  expect(leases).toEqual([334]);
});

test('a file that cannot be read fails its own add, and not the next in its lane', async () => {
  const { outbox } = outboxOn(memoryStore());
  const gone = new Error('The file is gone.');
  const body = Object.assign(new Blob(['file']), { arrayBuffer: () => Promise.reject(gone) });
  const adds = [outbox.add('POST', 'file', { body, lane: 'l' }), outbox.add('POST', 'next', { lane: 'l' })];
  expect(await failureOf(adds[0])).toBe(gone);
  await adds[1];
  expect(await outbox.list()).toMatchObject([{ path: 'next' }]);
});

test('an entry is frozen when it is added', async () => {
  const { outbox } = outboxOn(memoryStore());
  const options = { id: 'a', body: Uint8Array.of(1), meta: { n: 1 } };
  const added = outbox.add('POST', 'notes', options);
  options.body.fill(2);
  options.meta.n = 2;
  expect(await outbox.get(await added)).toMatchObject({ body: Uint8Array.of(1), meta: { n: 1 } });
});

test('flush and stop may be handed to an event, and refuse a bad option', async () => {
  const { outbox } = outboxOn(memoryStore());
  expect(await outbox.flush(new Event('online'))).toEqual({ delivered: 0, pending: 0, parked: 0 });
  expect(await outbox.stop('SIGTERM')).toBeUndefined();
  await expect(outbox.flush({ now: 1 })).rejects.toThrow('now must be');
  await expect(outbox.stop({ signal: 5000 })).rejects.toThrow('signal must be');
});
