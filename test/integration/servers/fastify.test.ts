import fastify from 'fastify';
import { byOffset, createClient } from 'surefetch';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { pasted, refusalOf } from '../../features/pagination/advice.js';
import { failureOf } from '../../support/failure-of.js';
import { ORDERS } from './orders.js';

const body = { type: 'object', required: ['qty'], properties: { qty: { type: 'integer' } } };
const querystring = { type: 'object', properties: { offset: { type: 'integer', default: 0 } } };

const app = fastify()
  .get('/orders', { schema: { querystring } }, ({ query: { offset } }) => ORDERS.slice(offset, offset + 10))
  .post('/orders', { schema: { body } }, () => ({}))
  .post('/carts', { schema: { body }, attachValidation: true }, ({ validationError }, reply) =>
    reply.code(400).send({ errors: validationError.validation }),
  );

let api: ReturnType<typeof createClient>;
beforeAll(async () => {
  api = createClient({ baseUrl: await app.listen({ host: '127.0.0.1', port: 0 }) });
});
afterAll(() => app.close());

test('a bare array asks for a style, and the first that it names walks the list', async () => {
  const message = await refusalOf(api.paginate('orders').toArray());
  expect(message).toMatch(/bare array.*Set style.*use get/);
  expect(await api.paginate('orders', pasted(message)).toArray()).toEqual(ORDERS);
});

test('a param that the server ignores fails the walk', async () => {
  const walking = api.paginate('orders', { style: byOffset({ param: 'skip' }) }).toArray();
  expect(await refusalOf(walking)).toContain('may ignore "skip"');
});

test('the detail is the message, and not the name of the status beside it', async () => {
  const errors = await Promise.all([api.post('orders', { json: {} }), api.get('nothing')].map(failureOf));
  expect(errors.map(({ detail }) => detail)).toEqual([
    "body must have required property 'qty'",
    'Route GET:/nothing not found',
  ]);
});

test("Ajv's list names a missing field", async () => {
  expect((await failureOf(api.post('carts', { json: {} }))).fieldErrors).toEqual([
    { path: ['qty'], detail: "must have required property 'qty'" },
  ]);
});
