import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { createClient, memoryStore, NetworkError, TimeoutError } from 'surefetch';
import { outcomeOf, toFetch } from 'surefetch/fetch';
import { createClient as createLiteClient } from 'surefetch/lite';
import { describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { QUICK } from '../../support/mock-api.js';
import { serve } from '../../support/socket-server.js';
import { findByReference, startLedger } from './ledger.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const ORDER = { method: 'POST', headers: JSON_TYPE, body: '{"reference":"r1"}' };

/** SDKs call `fetch` in both ways. */
const CALL_STYLES = [
  ['a URL and init', (fetch, url, init) => fetch(url, init)],
  ['a Request', (fetch, url, init) => fetch(new Request(url, init))],
] as const;

async function respondWith(status: number, body?: string | Buffer, headers = {}, options = {}) {
  const { url } = await serve((_, response) => response.writeHead(status, 'Because', headers).end(body));
  return { url, fetch: toFetch(createClient({ baseUrl: url, retry: false, ...options })) };
}

describe('the response', () => {
  // It is neither JSON nor UTF-8, so any decoding would change it.
  const bytes = Buffer.from([0xef, 0xbb, 0xbf, 0x7b, 0x20, 0xff, 0x00]);

  test.for([200, 201, 300, 400, 404, 429, 500, 503, 999])(
    "to a %i has the server's head and bytes",
    async (status) => {
      const { url, fetch } = await respondWith(status, bytes, { ...JSON_TYPE, 'set-cookie': ['a=1', 'b=2'] });
      const response = await fetch(`${url}/orders?page=2#top`);

      expect(response).toBeInstanceOf(Response);
      const head = {
        status,
        ok: status < 300,
        statusText: 'Because',
        url: `${url}/orders?page=2`,
        redirected: false,
      };
      expect(response).toMatchObject(head);
      expect(response.clone()).toMatchObject(head);
      expect(response.headers.getSetCookie()).toEqual(['a=1', 'b=2']);
      expect(Buffer.from(await response.arrayBuffer())).toEqual(bytes);
    },
  );

  test.for([
    ['GET', 204],
    ['POST', 205],
    ['GET', 304],
    ['POST', 304],
    ['HEAD', 200],
    ['HEAD', 404],
  ] as const)('to %s %i has no body', async ([method, status]) => {
    const { url, fetch } = await respondWith(status);
    expect(await fetch(url, { method })).toMatchObject({ status, body: null });
  });

  test.for([200, 400])('to a %i is decompressed, and whole at 3 MB', async (status) => {
    const { url, fetch } = await respondWith(status, gzipSync('x'.repeat(3e6)), {
      'content-encoding': 'gzip',
    });
    expect((await (await fetch(url)).text()).length).toBe(3e6);
  });

  test('to a failure whose body breaks has its status, and reading the body fails', async () => {
    const { url } = await serve((_, response) =>
      response.writeHead(422).write('{"a', () => response.destroy()),
    );
    const response = await toFetch(createClient())(url, ORDER);
    expect(response.status).toBe(422);
    await expect(response.text()).rejects.toThrow(TypeError);
  });

  test.for([
    ['a length', { 'content-length': 14 }],
    ['no length', { 'transfer-encoding': 'chunked' }],
  ] as const)(
    'to a 200 with %s that isRefusal rejects has its bytes and its outcome',
    async ([, framing]) => {
      const headers = { ...JSON_TYPE, ...framing };
      const { url, fetch } = await respondWith(200, '{ "ok":false }', headers, {
        isRefusal: ({ ok }) => !ok,
      });
      const response = await fetch(url, ORDER);
      expect([response.status, outcomeOf(response), await response.text()]).toEqual([
        200,
        'not-applied',
        '{ "ok":false }',
      ]);
    },
  );

  test('to a success streams, and cancelling it frees the connection', async () => {
    let sending: ServerResponse;
    const { url } = await serve((_, response) => {
      sending = response;
      response.write('first');
    });
    const reader = (await toFetch(createClient())(url)).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe('first');
    await Promise.all([once(sending, 'close'), reader.cancel()]);
  });

  test("to a DELETE whose retry finds nothing left is a 404 that says 'applied'", async () => {
    let requests = 0;
    const { url } = await serve((_, response) =>
      ++requests > 1 ? response.writeHead(404).end() : response.destroy(),
    );
    const response = await toFetch(createClient({ retry: QUICK }))(url, { method: 'DELETE' });
    expect([response.status, outcomeOf(response)]).toEqual([404, 'applied']);
  });

  test('to a failure past maxResponseBytes is not truncated silently', async () => {
    const { url, fetch } = await respondWith(400, 'x'.repeat(11), {}, { maxResponseBytes: 10 });
    await expect((await fetch(url)).text()).rejects.toThrow(TypeError);
  });

  test("to a write that reconcile cannot settle is the server's own", async () => {
    const { url } = await startLedger({ faults: ['502'] });
    const api = createClient({ deadline: 1000, reconcile: { check: () => ({ outcome: 'unknown' }) } });
    const response = await toFetch(api)(url, ORDER);
    expect([response.status, outcomeOf(response)]).toEqual([502, 'unknown']);
    expect(await response.json()).toEqual({ error: { message: 'Bad gateway' } });
  });

  test('to a reconciled write is a 200 with the data as JSON', async () => {
    const { url } = await startLedger({ faults: ['502'] });
    const response = await toFetch(createClient({ reconcile: findByReference(url, 'r1') }))(url, ORDER);
    expect([response.status, response.headers.get('content-type')]).toEqual([200, 'application/json']);
    expect(await response.json()).toEqual({ id: 'w1', sent: ORDER.body });
  });
});

describe('with no response', () => {
  test('it rejects with a TypeError whose cause is our error', async () => {
    const { url } = await startLedger({ faults: ['lose-response', 'stall'] });
    const lost = await failureOf(toFetch(createClient())(url, ORDER));
    const late = await failureOf(toFetch(createClient(), { timeout: 50 })(url, ORDER));

    expect([lost, late]).toEqual([expect.any(TypeError), expect.any(TypeError)]);
    expect([lost.cause, late.cause]).toEqual([expect.any(NetworkError), expect.any(TimeoutError)]);
  });

  test.for(CALL_STYLES)("given %s, it rejects with the signal's reason", async ([, call]) => {
    const { url, received } = await startLedger({ faults: ['stall'] });
    const fetch = toFetch(createClient());
    const early = await failureOf(call(fetch, url, { ...ORDER, signal: AbortSignal.abort('early') }));
    expect([early, received]).toEqual(['early', []]);

    const controller = new AbortController();
    const failing = failureOf(call(fetch, url, { ...ORDER, signal: controller.signal }));
    await expect.poll(() => received).toHaveLength(1);
    controller.abort();
    expect(await failing).toBe(controller.signal.reason);
  });

  test("an abort while the body is read rejects with the signal's reason", async () => {
    const { url } = await startLedger({ faults: ['stall-body'] });
    const controller = new AbortController();
    const response = await toFetch(createClient())(url, { ...ORDER, signal: controller.signal });
    const failing = failureOf(response.text());
    controller.abort(new Error('Too slow'));
    expect(await failing).toBe(controller.signal.reason);
    expect(outcomeOf(await failing)).toBe('applied');
  });

  test('an abort between retries rejects, although the last attempt got a response', async () => {
    const controller = new AbortController();
    const { url, fetch } = await respondWith(
      503,
      '',
      {},
      { retry: { limit: 1 }, onRetry: () => controller.abort('stop') },
    );
    expect(await failureOf(fetch(url, { signal: controller.signal }))).toBe('stop');
  });

  test('a URL on another origin than baseUrl is rejected unsent', async () => {
    const [own, other] = [await startLedger(), await startLedger()];
    await expect(toFetch(createClient({ baseUrl: own.url }))(other.url, ORDER)).rejects.toThrow(
      /outside baseUrl/,
    );
    expect(other.received).toEqual([]);
  });
});

describe.each(CALL_STYLES)('a request given as %s', (_, call) => {
  test('is retried with one key and the same bytes, on lite with no parts', async () => {
    const { url, received, applied } = await startLedger({ faults: ['lose-response'], honoursKeys: true });
    const fetch = toFetch(createLiteClient({ idempotency: true, retry: QUICK }));
    const body = new Uint8Array([0, 255, 13]);
    const response = await call(fetch, url, { method: 'post', body });

    expect(await response.json()).toMatchObject({ id: 'w1' });
    expect(received.map((write) => [...write.body])).toEqual([[...body], [...body]]);
    expect(applied).toHaveLength(1);
  });

  test('sends a stream body as it comes, on lite with no parts', async () => {
    let source: ReadableStreamDefaultController;
    const body = new ReadableStream({
      start(controller) {
        source = controller;
        source.enqueue(Buffer.from('one'));
      },
    });
    const { url } = await serve(async (request, response) => {
      source.enqueue(Buffer.from('two'));
      source.close();
      response.end(await text(request));
    });
    const response = await call(toFetch(createLiteClient()), url, { method: 'POST', body, duplex: 'half' });
    expect(await response.text()).toBe('onetwo');
  });

  test('gives a check the parsed JSON and the route below baseUrl', async () => {
    const { url } = await startLedger({ faults: ['lose-response'] });
    const check = vi.fn(() => ({ outcome: 'applied', data: {} }));
    await call(
      toFetch(createClient({ baseUrl: `${url}/v1/`, reconcile: { check } })),
      `${url}/v1/orders?a=1`,
      ORDER,
    );
    expect(check).toHaveBeenCalledWith(
      expect.objectContaining({ route: '/orders', body: { reference: 'r1' } }),
    );
  });

  test('takes a key in a field of its JSON', async () => {
    const { url, received } = await startLedger();
    const headers = { ...JSON_TYPE, 'content-length': `${ORDER.body.length}` };
    await call(toFetch(createClient({ idempotency: { field: 'key' }, fetch })), url, { ...ORDER, headers });
    expect(JSON.parse(`${received[0].body}`)).toEqual({ key: expect.any(String), reference: 'r1' });
  });

  test('keeps the bytes of JSON that is not UTF-8, or has a byte order mark', async () => {
    const { url, received } = await startLedger();
    const bodies = [Buffer.from('"é"', 'latin1'), Buffer.from('\ufeff{}')];
    for (const body of bodies) await call(toFetch(createClient()), url, { ...ORDER, body });
    expect(received.map(({ body }) => body)).toEqual(bodies);
  });

  test('takes options from a function, which may read the body', async () => {
    const { url, received } = await startLedger({ faults: ['502'] });
    const fetch = toFetch(createClient({ retry: QUICK }), async (request) => ({
      safe: request.method === 'POST' && (await request.json()).reference === 'r1',
    }));
    expect((await call(fetch, url, ORDER)).status).toBe(201);
    expect(received.map(({ body }) => `${body}`)).toEqual([ORDER.body, ORDER.body]);
  });

  test("passes on fetch's own options, but for their defaults", async () => {
    const fetch = vi.fn(async (_request, _init) => new Response());
    const api = createClient({ fetch, credentials: 'include' });
    await call(toFetch(api), 'https://api.test/', { referrerPolicy: 'origin' });
    expect(fetch.mock.calls[0][0]).toMatchObject({ referrerPolicy: 'origin', credentials: 'include' });
  });

  test("does not trust a redirect of a write for redirect: 'follow', which is fetch's default", async () => {
    const other = await startLedger();
    const { url, fetch } = await respondWith(307, '', { location: other.url });
    const response = await call(fetch, url, { ...ORDER, redirect: 'follow' });
    expect([response.status, other.received]).toEqual([307, []]);
  });

  test("follows a read's redirect, unless redirect is 'manual' or 'error'", async () => {
    const target = await startLedger();
    const { url, fetch } = await respondWith(302, '', { location: `${target.url}/new` });

    expect(await call(fetch, url, {})).toMatchObject({
      status: 200,
      redirected: true,
      url: `${target.url}/new`,
    });
    expect(await call(fetch, url, { redirect: 'manual' })).toMatchObject({ status: 302, redirected: false });
    await expect(call(fetch, url, { redirect: 'error' })).rejects.toThrow(TypeError);
  });
});

describe('the arguments', () => {
  test('an invalid header is a TypeError that does not quote it', async () => {
    const { url, fetch } = await respondWith(200);
    const error = await failureOf(fetch(url, { headers: { authorization: 'Bearer secret\nkey' } }));
    expect(error).toBeInstanceOf(TypeError);
    expect(inspect(error)).not.toContain('Bearer secret');
  });

  test('a password in the URL is sent, and is not shown to the function for options', async () => {
    const { url, received } = await startLedger();
    const options = vi.fn((_: Request) => undefined);
    await toFetch(createClient(), options)(url.replace('//', '//ann:secret@'), ORDER);
    expect(options.mock.calls[0][0].url).toBe(`${url}/`);
    expect(received[0].headers.authorization).toBe(`Basic ${btoa('ann:secret')}`);
  });

  test('names in init that fetch would ignore are ignored, even our own', async () => {
    const { url, received } = await startLedger({ faults: ['502'] });
    const init = {
      ...ORDER,
      agent: {},
      hook() {},
      retries: 2,
      safe: true,
      json: {},
      query: { a: 1 },
      window: null,
    };
    expect((await toFetch(createClient())(url, init)).status).toBe(502);
    expect(received).toMatchObject([{ url: '/', body: Buffer.from(ORDER.body) }]);
  });

  test('init overrides a Request', async () => {
    const { url, received } = await startLedger();
    const request = new Request(url, { ...ORDER, headers: { a: '1' }, signal: AbortSignal.abort() });
    await toFetch(createClient())(request, { method: 'PUT', headers: { b: '2' }, body: 'new', signal: null });
    expect(received).toMatchObject([{ method: 'PUT', body: Buffer.from('new'), headers: { b: '2' } }]);
    expect(received[0].headers).not.toHaveProperty('a');
  });

  test('a Request whose body was read is rejected', async () => {
    const request = new Request((await startLedger()).url, ORDER);
    await request.text();
    await expect(toFetch(createClient())(request)).rejects.toThrow(TypeError);
  });

  test("headers rank as the client's, the request's, the options' and auth's", async () => {
    const { url, received } = await startLedger();
    const api = createClient({ headers: { a: 'client', b: 'client' }, auth: () => ({ d: 'auth' }) });
    const headers = [...'bbcd'].map((name) => [name, 'request']);
    await toFetch(api, { headers: { c: 'options' } })(url, { method: 'POST', headers });
    expect(received[0].headers).toMatchObject({
      a: 'client',
      b: 'request, request',
      c: 'options',
      d: 'auth',
    });
  });

  test('braces in a URL are text, and not params', async () => {
    const { url, received } = await startLedger();
    await toFetch(createClient({ baseUrl: url }))(new URL(`${url}/a/{b}?q={name}`), ORDER);
    expect(received[0].url).toBe('/a/%7Bb%7D?q={name}');
  });

  test.for([
    ['/v1', '/v1', '/'],
    ['/v1', '/v10/orders', '/v10/orders'],
    ['', '/v1/orders', '/v1/orders'],
  ])("with baseUrl '%s', the route of %s is %s", async ([base, path, route]) => {
    const { url } = await startLedger();
    const onSettled = vi.fn();
    await toFetch(createClient({ baseUrl: url + base, onSettled }))(url + path);
    expect(onSettled.mock.calls).toMatchObject([[{ route }]]);
  });

  test("an intent replaces the SDK's own key", async () => {
    const { url, applied } = await startLedger({ honoursKeys: true, faults: ['lose-response'] });
    const fetch = toFetch(createClient({ idempotency: true, store: memoryStore(), retry: false }), {
      intent: 'pay',
    });
    const pay = (key: string) => fetch(url, { ...ORDER, headers: { 'Idempotency-Key': key } });
    await failureOf(pay('one'));
    expect([(await pay('two')).status, applied.length]).toEqual([201, 1]);
  });

  test('a bad client or bad options are rejected at once', () => {
    expect(() => toFetch({} as never)).toThrow(/api must be a client/);
    expect(() => toFetch(createClient(), { timeout: -1 })).toThrow(/timeout/);
  });
});
