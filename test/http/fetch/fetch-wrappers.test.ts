import { text } from 'node:stream/consumers';
import { fetch as undiciFetch } from 'undici';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { deferred, quickClient, streamOf } from '../../support/fakes.js';
import { serve } from '../../support/socket-server.js';

const { fetch } = globalThis;
afterEach(() => void vi.unstubAllGlobals());

const TRACE = { 'x-trace': '1' };

/** Each adds a header of its own. */
const WRAPPERS = {
  'spreads init.headers': (request, init) =>
    fetch(request, { ...init, headers: { ...init.headers, ...TRACE } }),
  'reads only init': ({ url }, init) => fetch(url, { ...init, headers: { ...init.headers, ...TRACE } }),
  'lists init.headers': (request, init) =>
    fetch(request, { ...init, headers: [...Object.entries(init.headers), ...Object.entries(TRACE)] }),
  'copies init.headers into a Headers'(request, init) {
    const headers = new Headers(init.headers);
    headers.set('x-trace', '1');
    return fetch(request, { ...init, headers });
  },
  'reads only the Request': (request) =>
    fetch(request, { headers: { ...Object.fromEntries(request.headers), ...TRACE } }),
  'changes the Request and passes it alone'(request) {
    request.headers.set('x-trace', '1');
    return fetch(request);
  },
  'changes the Request and passes both'(request, init) {
    request.headers.set('x-trace', '1');
    return fetch(request, init);
  },
  'changes the Request and spreads init'(request, init) {
    request.headers.set('x-trace', '1');
    return fetch(request, { ...init, headers: { ...init.headers } });
  },
  'assigns into init.headers'(request, init) {
    init.headers['X-Trace'] = '1';
    return fetch(request, init);
  },
  'replaces init.headers'(request, init) {
    init.headers = { ...init.headers, ...TRACE };
    return fetch(request, init);
  },
  'takes init.headers for a Headers'(request, init) {
    init.headers.set('x-trace', '1');
    return fetch(request, init);
  },
  async 'reads a clone of the body first'(request, init) {
    await request.clone().text();
    return fetch(request, Object.assign(init, { headers: { ...init.headers, ...TRACE } }));
  },
  "calls undici's fetch": (request, init) =>
    undiciFetch(request, { ...init, headers: { ...init.headers, ...TRACE } }),
};

const PLACES = {
  'as an option': (wrapper) => ({ fetch: wrapper }),
  'as the global': (wrapper) => void vi.stubGlobal('fetch', wrapper),
};

describe.each(Object.keys(PLACES))('a wrapper %s', (place) => {
  describe.each(Object.keys(WRAPPERS))('that %s', (name) => {
    const connect = (baseUrl) =>
      quickClient({ baseUrl, idempotency: true, auth: () => 'Bearer a', ...PLACES[place](WRAPPERS[name]) });

    test('sends the key, the credentials, the body and its own header, on a retry too', async () => {
      const seen = [];
      const { url } = await serve(async (request, response) => {
        const attempt = seen.push({ ...request.headers, method: request.method, body: await text(request) });
        if (attempt === 1) response.destroy();
        else response.end();
      });
      const { idempotencyKey } = await connect(url).request('POST', 'payments', { json: { amount: 1 } });

      const sent = { 'idempotency-key': `"${idempotencyKey}"`, authorization: 'Bearer a', ...TRACE };
      const body = { method: 'POST', 'content-type': 'application/json', body: '{"amount":1}' };
      expect(seen).toMatchObject(Array(2).fill({ ...sent, ...body }));
    });

    test('sends a stream, and closes the connection on an abort', async () => {
      const controller = new AbortController();
      const closed = deferred();
      const { url } = await serve(async (request, response) => {
        const body = await text(request);
        response.on('close', () => closed.resolve(body));
        controller.abort();
      });
      const call = connect(url).post('uploads', { body: streamOf('abc'), signal: controller.signal });

      expect(await failureOf(call)).toMatchObject({ name: 'AbortError', outcome: 'unknown' });
      expect(await closed.promise).toBe('abc');
    });
  });
});

test.each([
  ['the Request', (request) => request.headers.delete('x-old')],
  ['init', (_, init) => delete init.headers['x-old']],
])('a header that a wrapper removes from %s is not sent', async (_, remove) => {
  const { url } = await serve(({ headers }, response) => response.end(JSON.stringify(headers)));
  const wrapper = (request, init) => {
    remove(request, init);
    return fetch(request, init);
  };
  const seen = await quickClient({ baseUrl: url, fetch: wrapper }).get('a', {
    headers: { 'x-old': 1, 'x-kept': 2 },
  });
  expect([seen['x-old'], seen['x-kept']]).toEqual([undefined, '2']);
});

/** As a `fetch` that is built on XHR gives it: with no stream, and no word of a redirect. */
function streamless(content, url = '') {
  const { status, headers } = Response.json(0);
  return async () => ({ status, headers, url, arrayBuffer: () => new Response(content).arrayBuffer() });
}

test('an answer with no stream is read whole', async () => {
  const api = quickClient({ fetch: streamless('{"id":1}') });
  expect(await api.get('a')).toEqual({ id: 1 });
  expect(await text(await api.get('a', { as: 'stream' }))).toBe('{"id":1}');
  expect((await failureOf(api.get('a', { maxResponseBytes: 7 }))).name).toBe('DecodeError');
});

test('a URL that comes back escaped in another way, or without its fragment, is no redirect', async () => {
  const fetch = streamless('1', 'https://api.test/v1/a?ids%5B%5D=1');
  expect(await quickClient({ fetch }).post('a?ids[]=1#top')).toBe(1);
});

test.each([
  ['cannot be read', async () => ({ status: 201, headers: new Headers(), json: async () => 1 })],
  [
    'a wrapper has used up',
    async () => {
      const response = Response.json(1, { status: 201 });
      await text(response.body);
      return response;
    },
  ],
])('a body that %s is a failure, and never undefined', async (_, fetch) => {
  expect(await failureOf(quickClient({ fetch }).post('a'))).toMatchObject({ outcome: 'applied' });
});
