import express, { errorHandler, json, rest } from '@feathersjs/express';
import { feathers } from '@feathersjs/feathers';
import { MemoryService } from '@feathersjs/memory';
import { Ajv, getValidator, hooks } from '@feathersjs/schema';
import { byOffset, createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { pasted, refusalOf } from '../../features/pagination/advice.js';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { ORDERS } from './orders.js';

const ORDER = {
  type: 'object',
  required: ['qty', 'sku'],
  additionalProperties: false,
  properties: {
    qty: { type: 'number', minimum: 1 },
    sku: { type: 'string' },
    address: { type: 'object', required: ['city'] },
  },
};

async function start() {
  const app = express(feathers()).use(json()).configure(rest());
  const store = Object.fromEntries(ORDERS.map((order) => [order.id, order]));
  app.use('orders', new MemoryService({ store, paginate: { default: 10, max: 20 } }));
  const validator = getValidator(ORDER, new Ajv({ allErrors: true }));
  app.service('orders').hooks({ before: { create: [hooks.validateData(validator)] } });
  app.use(errorHandler({ logger: false }));
  return createClient({ baseUrl: (await serve(app)).url });
}

test('$skip walks the list, also where the limit is clamped', async () => {
  const api = await start();
  const style = byOffset({ param: '$skip' });
  expect(await api.paginate('orders', { style, query: { $limit: 50 } }).toArray()).toEqual(ORDERS);
});

test('the suggested line is called a guess, and fails when the server takes its param for a filter', async () => {
  const api = await start();
  const message = await refusalOf(api.paginate('orders').toArray());
  expect(message).toContain("Set style: byOffset({ param: 'skip' }). Its param is a guess");
  expect(await refusalOf(api.paginate('orders', pasted(message)).toArray())).toContain(
    'may take "skip" for a filter. Check `param`',
  );
});

test('a query that matches nothing is an empty list', async () => {
  const api = await start();
  const options = { style: byOffset({ param: '$skip' }), query: { sku: 'none' } };
  expect(await api.paginate('orders', options).toArray()).toEqual([]);
});

test("each of Ajv's errors has its field", async () => {
  const api = await start();
  const error = await failureOf(api.post('orders', { json: { qty: 0, address: {}, colour: 'red' } }));
  expect(error.detail).toBe('validation failed');
  expect(error.fieldErrors).toEqual([
    { path: ['sku'], detail: "must have required property 'sku'" },
    { path: ['colour'], detail: 'must NOT have additional properties' },
    { path: ['qty'], detail: 'must be >= 1' },
    { path: ['address', 'city'], detail: "must have required property 'city'" },
  ]);
});

test('a missing record has its message as the detail', async () => {
  const api = await start();
  expect((await failureOf(api.get('orders/99'))).detail).toBe("No record found for id '99'");
});
