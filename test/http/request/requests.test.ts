import { runInNewContext } from 'node:vm';
import { FormData as UndiciFormData } from 'undici';
import { afterEach, expect, test, vi } from 'vitest';
import { fetchTransport } from '../../../src/http/fetch/exchange.js';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, quickClient, streamOf } from '../../support/fakes.js';
import { reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
afterEach(() => vi.unstubAllGlobals());

test.each(['get', 'head', 'options', 'post', 'put', 'patch', 'delete'])(
  'api.%s sends its method and resolves to the data',
  async (verb) => {
    const seen = answer(verb === 'head' ? reply(200) : reply(200, { id: 1 }));
    expect(await quickClient()[verb]('orders')).toEqual(verb === 'head' ? undefined : { id: 1 });
    expect(seen.map(({ method }) => method)).toEqual([verb.toUpperCase()]);
  },
);

test('api.request resolves to the data with the facts of the answer', async () => {
  const seen = answer(reply(503), reply(201, { id: 1 }, { etag: '"7"', 'idempotent-replayed': 'true' }));
  const { headers, ...result } = await quickClient({ idempotency: true }).request('patch', 'orders/1');
  const idempotencyKey = JSON.parse(seen[0].headers.get('idempotency-key'));
  expect(result).toEqual({
    data: { id: 1 },
    status: 201,
    url: seen[1].url.href,
    attempts: 2,
    idempotencyKey,
    replayed: true,
  });
  expect(headers.get('etag')).toBe('"7"');
  expect(seen[0].method).toBe('PATCH');
});

test('headers merge without regard to case, and undefined removes one', async () => {
  const seen = answer(reply(204));
  const parent = quickClient({ headers: { 'X-A': 'client', 'X-B': 'client', 'X-C': 'client' } });
  const child = parent.extend({ headers: new Headers({ 'x-d': 'child' }) });
  await child.get('orders', {
    headers: [
      ['x-a', 1],
      ['x-b', undefined],
    ],
  });
  await parent.get('orders');
  const values = seen.map(({ headers }) => ['x-a', 'x-b', 'x-c', 'x-d'].map((name) => headers.get(name)));
  expect(values).toEqual([
    ['1', null, 'client', 'child'],
    ['client', 'client', 'client', null],
  ]);
});

test('Accept and Content-Type have defaults that the caller can replace', async () => {
  const seen = answer(reply(204));
  const own = { Accept: 'text/csv', 'Content-Type': 'application/merge-patch+json' };
  await quickClient().patch('orders/1', { json: {} });
  await quickClient().patch('orders/1', { json: {}, headers: own });
  expect(seen.map(({ headers }) => [headers.get('accept'), headers.get('content-type')])).toEqual([
    ['application/json, application/problem+json', 'application/json'],
    Object.values(own),
  ]);
});

test.each([
  [{ json: null }, 'null', 'application/json'],
  [{ json: 0 }, '0', 'application/json'],
  [{ json: { id: 1n }, stringifyJson: ({ id }) => `{"id":${id}}` }, '{"id":1}', 'application/json'],
  [{ body: 'é' }, 'é', 'text/plain;charset=UTF-8'],
  [{ body: new URLSearchParams({ a: 'b c' }) }, 'a=b+c', 'application/x-www-form-urlencoded;charset=UTF-8'],
  [{ body: new Blob(['a,b'], { type: 'text/csv' }) }, 'a,b', 'text/csv'],
  [{ body: Buffer.from('abcd').subarray(1, 3) }, 'bc', null],
  [{ body: Uint8Array.of(104, 105).buffer }, 'hi', null],
  [{ body: runInNewContext('Uint8Array.of(111, 107).buffer') }, 'ok', null],
  [{ body: runInNewContext('new DataView(Uint8Array.of(0, 110, 111).buffer, 1)') }, 'no', null],
])('%o is sent as %j on every attempt', async (options, text, type) => {
  const seen = answer(reply(503), reply(204));
  await quickClient().put('orders/1', options);
  const sent = [text, type];
  expect(seen.map(({ text, headers }) => [text, headers.get('content-type')])).toEqual([sent, sent]);
});

test.each([
  ['json', { amount: 1 }, (json) => json.amount++, '{"amount":1}'],
  ['body', Buffer.from('one'), (bytes) => bytes.fill(0), 'one'],
  ['body', new URLSearchParams('a=1'), (form) => form.set('a', '2'), 'a=1'],
])('a change to %s after the call reaches no attempt', async (option, value, change, expected) => {
  const seen = answer(reply(503), reply(204));
  const call = quickClient().put('orders/1', { [option]: value });
  change(value);
  await call;
  expect(seen.map(({ text }) => text)).toEqual([expected, expected]);
});

test('a form is the same bytes on every attempt, and those that the platform would write', async () => {
  const seen = answer(reply(503), reply(204));
  const body = new FormData();
  body.append('no"te\n', 'one\ntwo é');
  body.append('file', new Blob([Uint8Array.of(0, 255, 10)]), 'a"b.bin');
  const platform = new Response(body);
  const expected = await platform.text();

  const call = quickClient().put('receipts/1', { body });
  body.append('late', 'x');
  await call;

  const boundaryOf = ({ headers }) => headers.get('content-type').split('boundary=')[1];
  expect(seen[1].bytes).toEqual(seen[0].bytes);
  expect(boundaryOf(seen[1])).toBe(boundaryOf(seen[0]));
  expect(seen[0].text.replaceAll(boundaryOf(seen[0]), boundaryOf(platform)).trim()).toBe(expected.trim());
});

test("undici's FormData is sent as a form", async () => {
  const seen = answer(reply(204));
  const body = new UndiciFormData();
  body.append('file', new Blob(['scan']), 'a.txt');
  await quickClient().post('receipts', { body });
  const file = (await new Response(seen[0].bytes, { headers: seen[0].headers }).formData()).get('file');
  expect([file.name, await file.text()]).toEqual(['a.txt', 'scan']);
});

test('upload progress through fetch is refused unsent, by a message that says what to use', async () => {
  const { fetch, seen } = fakeFetch(reply(204));
  const request = {
    method: 'PUT',
    url: new URL('https://api.test'),
    body: 'a',
    onUploadProgress() {},
    fetch,
  };
  expect(() => fetchTransport(request)).toThrow(/xhrTransport\(\) from 'surefetch\/xhr'/);
  expect(seen).toEqual([]);
});

test.each([503, 401])('a stream is sent once, and not again after a %i', async (status) => {
  const seen = answer(reply(status), reply(204));
  const api = quickClient({ auth: () => 'Bearer a' });
  const error = await failureOf(api.put('files/1', { body: streamOf('abc') }));
  expect(error.status).toBe(status);
  expect(seen.map(({ text }) => text)).toEqual(['abc']);
});

test("fetch gets the standard init options and a framework's own", async () => {
  const fetch = vi.fn(fakeFetch(reply(204)).fetch);
  const init = { credentials: 'include', cache: 'no-store', mode: 'same-origin', keepalive: true };
  await quickClient({ fetch, ...init }).get('orders', { priority: 'low', next: { revalidate: 5 } });
  const [request, given] = fetch.mock.calls[0];
  for (const [name, value] of Object.entries(init)) expect(request[name]).toBe(value);
  expect(given).toMatchObject({ priority: 'low', next: { revalidate: 5 } });
});

test('the global fetch is looked up on each call', async () => {
  const api = quickClient();
  for (const id of [1, 2]) {
    vi.stubGlobal('fetch', async () => Response.json(id));
    expect(await api.get('orders')).toBe(id);
  }
});
