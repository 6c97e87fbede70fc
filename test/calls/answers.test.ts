import { runInNewContext } from 'node:vm';
import { DecodeError } from 'surefetch';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { failureOf } from '../support/failure-of.js';
import { reply, useMockApi } from '../support/mock-api.js';
import { htmlPage, quickClient, typed } from './fakes.js';

const { answer } = useMockApi();
const api = quickClient();
const schemaOf = (validate) => ({ '~standard': { validate } });

test.each([
  ['a 204', reply(204), undefined],
  ['a 304', reply(304), undefined],
  ['an empty 200', typed('application/json', ''), undefined],
  ['null', reply(200, null), null],
  ['JSON labelled as HTML', typed('text/html', '{"id":1}'), { id: 1 }],
  ['JSON labelled as text', typed('text/plain', '[1]'), [1]],
  ['JSON after a byte order mark', typed('application/json', '\ufeff{"id":1}'), { id: 1 }],
  ['plain text', typed('Text/Plain; charset=utf-8', 'OK'), 'OK'],
])('as JSON, %s gives its value', async (_, given, expected) => {
  answer(given);
  expect(await api.get('orders')).toEqual(expected);
});

test.each([
  ['text/html', htmlPage()],
  ['text/plain', typed('text/plain', '<!DOCTYPE html><h1>Sign in</h1>')],
  ['application/json', typed('application/json', '{"id":')],
  ['no content type', () => new Response(Uint8Array.of(1))],
])('%s that is not JSON is a DecodeError that names it, and is not retried', async (type, given) => {
  const seen = answer(given);
  const error = await failureOf(api.get('orders'));
  expect(error).toBeInstanceOf(DecodeError);
  expect(error.message).toContain(type);
  expect(seen).toHaveLength(1);
});

test('as gives text, bytes, a Blob or a stream', async () => {
  answer(typed('text/csv', '"é"'));
  expect(await api.get('export', { as: 'text' })).toBe('"é"');
  expect(await api.get('export', { as: 'bytes' })).toEqual(Uint8Array.of(34, 195, 169, 34));
  const blob = await api.get('export', { as: 'blob' });
  expect([blob.type, await blob.text()]).toEqual(['text/csv', '"é"']);
  const stream = await api.get('export', { as: 'stream', maxResponseBytes: 1 });
  expect(await new Response(stream).text()).toBe('"é"');
});

test('parseJson reads both successes and failures', async () => {
  const parseJson = (text) => JSON.parse(text.replace(/\d{16,}/, '"$&"'));
  const text = '{"id":9007199254740993}';
  answer(typed('application/json', text), typed('application/json', text, 400));
  expect(await api.get('orders', { parseJson })).toEqual({ id: '9007199254740993' });
  expect((await failureOf(api.get('orders', { parseJson }))).extensions).toEqual({ id: '9007199254740993' });
});

test('maxResponseBytes admits a body of that size and refuses one byte more', async () => {
  const seen = answer(typed('application/json', '"abc"'));
  expect(await api.get('orders', { maxResponseBytes: 5 })).toBe('abc');
  const error = await failureOf(api.get('orders', { maxResponseBytes: 4 }));
  expect(error).toBeInstanceOf(DecodeError);
  expect(error.message).toContain('maxResponseBytes');
  expect(seen).toHaveLength(2);
});

test("the data is the schema's output, whether it is synchronous or not", async () => {
  answer(reply(200, '12'));
  expect(await api.get('total', { schema: z.coerce.number() })).toBe(12);
  expect(await api.get('total', { schema: z.string().transform(async (text) => text.length) })).toBe(2);
});

test('data that fails the schema is a DecodeError with the path, and the issues as its cause', async () => {
  answer(reply(200, { lines: [{ qty: 'many' }] }));
  const schema = z.object({ lines: z.array(z.object({ qty: z.number() })) });
  const error = await failureOf(api.get('orders/1', { schema }));
  expect(error).toBeInstanceOf(DecodeError);
  expect(error.message).toContain('lines.0.qty');
  expect(error.cause).toMatchObject([{ path: ['lines', 0, 'qty'] }]);
});

test.each([
  ['throws', () => JSON.parse('')],
  ['rejects', () => Promise.reject(new Error('down'))],
  ["fails in another realm's promise", () => runInNewContext('Promise.resolve({ issues: [{}] })')],
])('a schema that %s gives a DecodeError', async (_, validate) => {
  answer(reply(201, {}));
  const error = await failureOf(api.post('orders', { schema: schemaOf(validate) }));
  expect(error).toMatchObject({ name: 'DecodeError', outcome: 'applied' });
});
