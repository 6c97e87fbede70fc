import { byLink, createClient, memoryStore, ProblemError, paginate } from 'surefetch/lite';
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

test("paginate walks a list with the client's settings", async () => {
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
  ['intent', { intent: 'pay' }],
  ['idempotency.reserve', { idempotency: { reserve: 'slots' } }],
])('it refuses %s by naming surefetch, with nothing sent', async (name, options) => {
  const seen = answer(reply(201));
  const refusal = new TypeError(`${name} is not in surefetch/lite. Import createClient from 'surefetch'.`);
  expect(await failureOf(api.post('payments', options))).toEqual(refusal);
  expect(() => api.extend(options)).toThrow(refusal);
  expect(seen).toEqual([]);
});
