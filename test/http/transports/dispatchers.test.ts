import { createServer as createProxy } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer, type ServerOptions } from 'node:https';
import { connect as connectTo } from 'node:net';
import { pipeline } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { createClient } from 'surefetch';
import { undiciTransport } from 'surefetch/undici';
import { Agent, interceptors, ProxyAgent, RetryAgent } from 'undici';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { answer, listen, listenRaw, ok, pem, play, refusingUrl, reset, type Step } from './servers.js';
import { owned, TRANSPORTS, UNDICI } from './transports.js';

const key = pem('key');
const json = { amount: 5 };

const trusting = (name: string, connect = {}) => owned(new Agent({ connect: { ca: pem(name), ...connect } }));

/** `callers` has an entry for each request: the name on the client's certificate, if it showed one. */
async function serveTls(name: string, options: ServerOptions = {}, step: Step = ok) {
  const callers: unknown[] = [];
  const server = createServer({ key, cert: pem(name), ...options }, (request, response) => {
    callers.push(request.socket.getPeerCertificate().subject?.CN);
    step(response);
  });
  const { host, port } = await listen(server);
  return { url: `https://${host}`, port, callers };
}

/** Tunnels to one port, whatever it is asked for, and lists what it was asked for. */
async function serveProxy(port: number) {
  const tunnels: unknown[] = [];
  const proxy = createProxy().on('connect', (request, socket) => {
    tunnels.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connectTo(port, '127.0.0.1'), socket, () => {});
  });
  return { uri: `http://${(await listen(proxy)).host}`, tunnels };
}

describe.each(TRANSPORTS)('$name', ({ name: transport, connect }) => {
  const pay = (url: string, dispatcher?) =>
    connect(url, { idempotency: true }, dispatcher).post('a', { json });

  test.each([
    ['self-signed', 'server', () => undefined, 'DEPTH_ZERO_SELF_SIGNED_CERT'],
    ['expired', 'expired', () => trusting('expired'), 'CERT_HAS_EXPIRED'],
    ['for another host', 'other-host', () => trusting('other-host'), 'ERR_TLS_CERT_ALTNAME_INVALID'],
  ])('a certificate that is %s is not retried and not applied', async (_, name, dispatcher, code) => {
    const { url, callers } = await serveTls(name);
    const error = await failureOf(pay(url, dispatcher()));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'not-applied', attempts: 1 });
    expect(error.message).toContain(code);
    expect(callers).toEqual([]);
  });

  test.each([
    ['is closed', (socket) => socket.end()],
    ['meets plain HTTP', (socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n')],
    // A fatal alert record (RFC 8446 §6): handshake_failure, then unrecognized_name.
    ['is refused', (socket) => socket.end(Buffer.of(21, 3, 3, 0, 2, 2, 40))],
    ['names a host that the server does not know', (socket) => socket.end(Buffer.of(21, 3, 3, 0, 2, 2, 112))],
  ])('a handshake that %s is retried and not applied', async (_, act) => {
    const { host } = await listenRaw(act);
    const error = await failureOf(pay(`https://${host}`));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'not-applied', attempts: 4 });
  });

  // `fetch` reports it exactly as it does a reset after the request.
  test('a reset during the handshake is not applied where the transport can tell', async () => {
    const { host } = await listenRaw((socket) => socket.resetAndDestroy());
    const error = await failureOf(pay(`https://${host}`));
    expect(error.outcome).toBe(transport === 'fetch' ? 'unknown' : 'not-applied');
  });

  test('a handshake with no TLS version in common is not applied', async () => {
    const { url } = await serveTls('server', { minVersion: 'TLSv1.3' });
    const error = await failureOf(pay(url, trusting('server', { maxVersion: 'TLSv1.2' })));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'not-applied' });
  });

  test('a connection that drops after the handshake is in doubt', async () => {
    const { url, callers } = await serveTls('server', {}, (response) => response.destroy());
    const error = await failureOf(connect(url, {}, trusting('server')).post('a', { json }));
    expect([error.outcome, callers.length]).toEqual(['unknown', 1]);
  });

  test('mutual TLS works with a client certificate, and without one the handshake fails', async () => {
    const { url, callers } = await serveTls('server', { requestCert: true, ca: pem('client') });
    expect(await pay(url, trusting('server', { key, cert: pem('client') }))).toEqual({ ok: true });
    // In TLS 1.3 the request leaves before the server has judged the client.
    const error = await failureOf(pay(url, trusting('server', { maxVersion: 'TLSv1.2' })));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'not-applied' });
    expect(callers).toEqual(['surefetch test client']);
  });

  test.each([undefined, 'follow'] as const)(
    'a proxy carries the call, with redirect: %s',
    async (redirect) => {
      const { url, port } = await serveTls('server');
      const { uri, tunnels } = await serveProxy(port);
      const agent = owned(new ProxyAgent({ uri, requestTls: { ca: pem('server') } }));
      expect(await connect(url, { redirect }, agent).post('a', { json })).toEqual({ ok: true });
      expect(tunnels).toEqual([`127.0.0.1:${port}`]);
    },
  );

  test('a proxy that is down is not applied, and is not gone around', async () => {
    const { url, seen } = await play(ok);
    const error = await failureOf(pay(url, owned(new ProxyAgent(await refusingUrl()))));
    expect([error.outcome, seen]).toEqual(['not-applied', []]);
  });

  test('HTTP/2 carries a compressed answer', async () => {
    const server = createSecureServer({ key, cert: pem('server') }, (request, response) =>
      answer(200, { 'content-encoding': 'gzip' }, gzipSync(`"${request.httpVersion}"`))(response),
    );
    const agent = owned(new Agent({ allowH2: true, connect: { ca: pem('server') } }));
    expect(await pay(`https://${(await listen(server)).host}`, agent)).toBe('2.0');
  });
});

describe('undiciTransport', () => {
  const { connect } = UNDICI;

  test('refuses what is not a dispatcher', () => {
    expect(() => undiciTransport({} as never)).toThrow(
      new TypeError('dispatcher must be an undici Dispatcher.'),
    );
  });

  test.each([undefined, 'follow'] as const)(
    'heeds the dispatcher option of fetch, with redirect: %s',
    async (redirect) => {
      const { url } = await serveTls('server');
      const api = createClient({ transport: undiciTransport(), redirect, dispatcher: trusting('server') });
      expect(await api.get(url)).toEqual({ ok: true });
    },
  );

  test('keeps repeated headers apart behind an interceptor', async () => {
    const { url } = await play(answer(204, { 'set-cookie': ['a=1', 'b=2'] }));
    const agent = owned(new Agent()).compose(interceptors.retry());
    const { headers } = await connect(url, {}, agent).request('GET', 'a');
    expect(headers.getSetCookie()).toEqual(['a=1', 'b=2']);
  });

  test('ignores padding after a header value', async () => {
    const { host } = await listenRaw((socket) =>
      socket.write('HTTP/1.1 204 OK\r\nIdempotent-Replayed: true \t\r\n\r\n'),
    );
    expect((await connect(`http://${host}`).request('GET', 'a')).replayed).toBe(true);
  });

  test('cuts an error body at 1 MiB even if a dispatcher hands it over at once', async () => {
    const dispatch = (_options, handler) => {
      handler.onConnect(() => {});
      handler.onHeaders(400, [], () => {});
      for (const size of [2 ** 20 + 1, 1000]) handler.onData(Buffer.alloc(size, 'x'));
      handler.onComplete([]);
    };
    const error = await failureOf(connect('http://api.test', {}, { dispatch } as never).get('a'));
    expect(error.body.length).toBe(2 ** 20);
  });

  test("stays in doubt when a dispatcher's own retry is the one that is refused", async () => {
    const { url, server } = await play((response) => {
      server.close();
      reset(response);
    });
    const agent = owned(new RetryAgent(new Agent(), { maxRetries: 1, minTimeout: 1 }));
    const error = await failureOf(connect(url, { retry: false }, agent).put('a', { json }));
    expect(error.message).toContain('ECONNREFUSED');
    expect(error.outcome).toBe('unknown');
  });
});
