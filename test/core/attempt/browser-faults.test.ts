import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, partBody, quickClient, streamOf } from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

// Stand-ins for the faults of `fetch` in Firefox 153 and WebKitGTK 2.50.

beforeEach(() => void vi.stubGlobal('isSecureContext', true));
afterEach(() => void vi.unstubAllGlobals());

/** A body that ends before it begins, with no error. */
const nothingOf = (length: number, status = 200) =>
  reply(status, undefined, { 'content-length': `${length}` });

test('a body that was announced and never came is retried, not taken for no data', async () => {
  const { fetch, seen } = fakeFetch(nothingOf(33), reply(200, { id: 7 }));
  expect(await quickClient({ fetch }).get('orders/7')).toEqual({ id: 7 });
  expect(seen).toHaveLength(2);
});

test('a write whose answer never came fails as applied, and is not sent again', async () => {
  const { fetch, seen } = fakeFetch(nothingOf(500, 201));
  const error = await failureOf(quickClient({ fetch }).post('orders'));
  expect(error).toMatchObject({ name: 'NetworkError', outcome: 'applied' });
  expect(seen).toHaveLength(1);
});

test.each([
  ['HEAD', 200, 500],
  ['GET', 304, 500],
  ['DELETE', 204, 500],
  ['GET', 200, 20],
])('a %s that gets %i may be empty with a length of %i', async (method, status, length) => {
  const { fetch } = fakeFetch(nothingOf(length, status));
  expect(await quickClient({ fetch }).request(method, 'orders')).toMatchObject({
    data: undefined,
    attempts: 1,
  });
});

test('cancelling a stream aborts its request, without which Firefox keeps the connection', async () => {
  const { fetch, seen } = fakeFetch(partBody(200, 'stalls'));
  const reader = (await quickClient({ fetch }).get('export', { as: 'stream' })).getReader();
  await reader.read();
  expect(seen[0].request.signal.aborted).toBe(false);
  await reader.cancel();
  await vi.waitFor(() => expect(seen[0].request.signal.aborted).toBe(true));
});

test('a stream body is refused unsent where Request takes it and knows no duplex, as in WebKit', async () => {
  class LenientRequest extends Request {
    constructor(input, { method }) {
      super(input, { method });
    }
  }
  vi.stubGlobal('Request', LenientRequest);
  const { fetch, seen } = fakeFetch(reply(204));
  const error = await failureOf(quickClient({ fetch }).post('uploads', { body: streamOf('a') }));
  expect(error).toEqual(new TypeError('body cannot be a stream here. Use a Blob.'));
  expect(seen).toEqual([]);
});

const shortOf =
  (length: number, text: string, headers = {}) =>
  () =>
    new Response(text, { headers: { 'content-length': `${length}`, ...headers } });

test.each([
  ['another origin', 'https://shop.test', 100],
  ["the page's origin", 'https://api.test', 5],
])(
  'text from %s that ends short of its length is retried, and a stream of it fails',
  async (_, origin, length) => {
    vi.stubGlobal('location', { origin });
    const cut = shortOf(length, 'half');
    const api = quickClient({ fetch: fakeFetch(cut, shortOf(5, 'whole'), cut).fetch });
    expect(await api.get('notes', { as: 'text' })).toBe('whole');
    const reading = new Response(await api.get('notes', { as: 'stream' })).text();
    expect(await failureOf(reading)).toMatchObject({ name: 'NetworkError' });
  },
);

test.each([
  ['another origin, which may hide its coding', 'https://shop.test', {}],
  ["the page's origin, compressed", 'https://api.test', { 'content-encoding': 'gzip' }],
])('a short body from %s may be less than its length', async (_, origin, headers) => {
  vi.stubGlobal('location', { origin });
  const { fetch } = fakeFetch(shortOf(24, 'tiny', headers));
  expect(await quickClient({ fetch, retry: false }).get('notes', { as: 'text' })).toBe('tiny');
});
