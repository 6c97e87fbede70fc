import { runInNewContext } from 'node:vm';
import { DecodeError } from 'surefetch';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { failureOf } from '../../support/failure-of.js';
import { htmlPage, quickClient, typed } from '../../support/fakes.js';
import { reply, useMockApi } from '../../support/mock-api.js';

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
  ['a count as text', typed('text/plain', '42\n'), 42],
  ['a long id as text', typed('text/plain', '12345678901234567891'), '12345678901234567891'],
  ['a long id labelled as HTML', typed('text/html', '9007199254740993'), '9007199254740993'],
  ['a version as text', typed('text/plain', '1.10'), '1.10'],
  ['a hash as text', typed('text/plain', '12e4567'), '12e4567'],
  ['a number as JSON', typed('application/json', '1.10'), 1.1],
  ['text whose type came twice', typed('text/plain, text/plain', 'OK'), 'OK'],
  ['text whose last type is plain', typed('application/json; a="b,c", text/plain; d=",e/f"', 'OK'), 'OK'],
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

const LATIN_1 = Buffer.from('{"title":"café"}', 'latin1');
const UTF_8 = Buffer.from('{"title":"café"}');

test.each([
  ['application/json; charset=ISO-8859-1', LATIN_1],
  ['application/json;Charset="windows-1252"', LATIN_1],
  ['application/json; charset=latin1, application/json', LATIN_1],
  ['application/json; charset=utf-16le', Buffer.from('\ufeff{"title":"café"}', 'utf16le')],
  ['text/html; charset=latin1, application/json', UTF_8],
  ['application/json; charset=utf8mb4', UTF_8],
])('%s is decoded as it says, as JSON, as text and as a problem', async (type, bytes) => {
  answer(typed(type, bytes), typed(type, bytes), typed(type, bytes, 400));
  expect(await api.get('menu')).toEqual({ title: 'café' });
  expect(await api.get('menu', { as: 'text' })).toBe('{"title":"café"}');
  expect((await failureOf(api.get('menu'))).title).toBe('café');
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
