import {
  byLink,
  createClient,
  memoryStore,
  ProblemError,
  paginate,
  withPlugins,
  withRateLimits,
} from 'surefetch/lite';
import { createOutbox, later } from 'surefetch/outbox';
import { expect, test } from 'vitest';
import { ProblemError as FullProblemError } from '../../src/public/index.js';
import { failureOf } from '../support/failure-of.js';
import { BASE_URL, QUICK, reply, useMockApi } from '../support/mock-api.js';

// What sets surefetch/lite apart. The project `lite` runs the rest of the core's tests on it.

const { answer } = useMockApi();
const api = createClient({ baseUrl: BASE_URL, retry: QUICK, idempotency: true });

test('it retries a write under one key, and throws the errors of the full client', async () => {
  const seen = answer(reply(503), reply(422));
  const error = await failureOf(api.post('payments', { json: {} }));
  expect(error).toBeInstanceOf(FullProblemError);
  expect([ProblemError, error.outcome]).toEqual([FullProblemError, 'unknown']);
  expect(seen.map(({ headers }) => headers.get('idempotency-key'))).toEqual(
    Array(2).fill(`"${error.idempotencyKey}"`),
  );
});

test('it has no paginate and no intents', () => {
  expect(['paginate', 'intents'].filter((name) => name in api)).toEqual([]);
});

test("paginate pages through a list with the client's settings", async () => {
  const seen = answer(reply(200, [1], { link: '<?page=2>; rel="next"' }), reply(200, [2]));
  const client = api.extend({ store: memoryStore(), arrayFormat: 'brackets', auth: () => 'Bearer t' });
  const list = paginate(client, 'orders', { style: byLink(), query: { tag: ['a'] } });
  expect(await list.toArray()).toEqual([1, 2]);
  expect(seen.map(({ url }) => url.search)).toEqual(['?tag%5B%5D=a', '?page=2']);
  expect(seen[1].headers.get('authorization')).toBe('Bearer t');
  expect(() => paginate({}, 'orders')).toThrow('api must be a client');
});

test('with a store, it carries an outbox, which sends forms and nested queries as a call does', async () => {
  const seen = answer(reply(201, {}));
  const options = { store: memoryStore(), scope: 'ann', idempotency: false, arrayFormat: 'brackets' };
  const client = api.extend(options);
  const outbox = createOutbox(client, { resolve: () => 'c&1 2' });
  const fieldsFor = (id) => ({ tags: ['a'], customer: { id } });
  await client.post('orders', { form: fieldsFor('c&1 2'), query: fieldsFor('c&1 2') });
  await outbox.add('POST', 'orders', { form: fieldsFor(later('c')), query: fieldsFor(later('c')) });
  expect(await outbox.flush()).toMatchObject({ delivered: 1 });
  const [call, entry] = seen.map(({ url, text, headers }) => ({
    query: [...url.searchParams],
    form: [...new URLSearchParams(text)],
    type: headers.get('content-type'),
  }));
  expect(entry).toEqual(call);
});

test.each([
  ['plugins', 'withPlugins', { plugins: [] }],
  ['reconcile', 'withReconcile', { reconcile: { check: () => undefined } }],
  ['intent', 'withIntents', { intent: 'pay' }],
  ['idempotency.reserve', 'withIntents', { idempotency: { reserve: 'slots' } }],
  ['maxInFlight', 'withRateLimits', { maxInFlight: 2 }],
  ['idleTimeout', 'withStreams', { idleTimeout: 1000 }],
  ['onDownloadProgress', 'withStreams', { onDownloadProgress() {} }],
  ['onUploadProgress', 'withStreams', { onUploadProgress() {} }],
])('%s is a TypeError that names %s, with nothing sent', async (name, part, options) => {
  const seen = answer(reply(201));
  const error = await failureOf(api.post('payments', options));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toContain(`${name} needs ${part}`);
  expect(() => api.extend(options)).toThrow(`${name} needs ${part}`);
  expect(seen).toEqual([]);
});

test.each([
  ["as: 'stream'", { as: 'stream' }],
  ['A stream body', { body: new Blob(['a']).stream() }],
  ['A stream body', { body: (async function* () {})() }],
])('%s is a TypeError that names withStreams, with nothing sent', async (name, options) => {
  const seen = answer(reply(201));
  const error = await failureOf(api.post('payments', options));
  expect([error.name, seen]).toEqual(['TypeError', []]);
  expect(error.message).toContain(`${name} needs withStreams`);
});

test('a call that ends on a 429 names withRateLimits, unless the client has it', async () => {
  answer(reply(429));
  expect((await failureOf(api.get('orders'))).message).toContain('withRateLimits');
  const queued = api.extend({ use: [withRateLimits] });
  expect((await failureOf(queued.get('orders'))).message).not.toContain('withRateLimits');
  answer(reply(429), reply(404));
  expect((await failureOf(api.get('orders'))).message).not.toContain('withRateLimits');
});

test('extend inherits the parts, and what it adds stays with the new client', async () => {
  const seen = answer(reply(200));
  const plugins = [{ attempt: (request, next) => next(request.headers.set('x-seen', 'yes')) }];
  const outer = api.extend({ use: [withPlugins], plugins });
  await outer
    .extend({ use: [withPlugins, withRateLimits] })
    .extend({ maxInFlight: 1 })
    .get('orders');
  expect(seen[0].headers.get('x-seen')).toBe('yes');
  expect(() => outer.extend({ maxInFlight: 1 })).toThrow('withRateLimits');
});

test.each([[withPlugins], [[undefined]], [['withPlugins']], [[{ call() {} }]]])(
  'use must be an array of parts',
  (use) => {
    expect(() => createClient({ use })).toThrow('use must be an array of parts');
  },
);
