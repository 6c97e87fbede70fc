import { createSecureServer, type ServerHttp2Stream } from 'node:http2';
import { connect as connectTcp, createServer, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { listen, pem } from '../../http/transports/servers.js';
import { DEFAULT, FETCH, owned } from '../../http/transports/transports.js';
import { failureOf } from '../../support/failure-of.js';
import { HAS_UNDICI_8 } from './undici.js';

/** Answers a stream. `connection` counts from 0. */
type Route = (stream: ServerHttp2Stream, connection: number) => unknown;

const nameConnection: Route = (stream, connection) => {
  stream.respond({ ':status': 200 });
  stream.end(`${connection}`);
};

/** An HTTP/2 server behind a link that can go silent, as one does when a NAT forgets it. */
async function serveHttp2(routes: Record<string, Route> = {}) {
  const sessions: unknown[] = [];
  const server = createSecureServer({ key: pem('key'), cert: pem('server') });
  server.on('session', (session) => sessions.push(session));
  server.on('stream', (stream, headers) => {
    // A client that gives up raises an error on this side.
    stream.on('error', () => {}).resume();
    (routes[headers[':path']] ?? nameConnection)(stream, sessions.indexOf(stream.session));
  });
  const { port } = await listen(server);

  const ends: Socket[] = [];
  const link = createServer((near) => {
    const far = connectTcp(port, '127.0.0.1').on('error', () => {});
    near.pipe(far).pipe(near);
    ends.push(near, far);
  });
  const { host } = await listen(link);
  const silence = () => {
    for (const end of ends) end.unpipe().resume();
  };
  return { url: `https://${host}`, silence, sessions };
}

const AGENTS = [{ version: 7, Agent: (await import('undici')).Agent, options: { allowH2: true } }];
// It speaks HTTP/2 unasked.
if (HAS_UNDICI_8) AGENTS.push({ version: 8, Agent: (await import('undici8')).Agent, options: {} });

describe.each(AGENTS)("on undici $version's Agent", ({ version, Agent, options }) => {
  describe.each([DEFAULT, FETCH])('$name', ({ connect: connectWith }) => {
    const connect = (url: string) =>
      connectWith(url, {}, owned(new Agent({ ...options, connect: { ca: pem('server') } })));

    test('a call leaves a silent connection behind within a few attempts', async () => {
      const { url, silence } = await serveHttp2();
      const api = connect(url);
      expect(await api.get('a')).toBe(0);
      silence();
      expect(await api.get('a', { timeout: 500, retry: { baseDelay: 250, limit: 4 } })).toBeGreaterThan(0);
    });

    test("so do calls that end by the caller's own AbortSignal.timeout", async () => {
      const { url, silence } = await serveHttp2();
      const api = connect(url);
      await api.get('a');
      silence();
      await failureOf(api.get('a', { signal: AbortSignal.timeout(300) }));
      expect(await api.get('a', { deadline: 10_000 })).toBeGreaterThan(0);
    });

    // undici 7 opens a connection for each request that is in flight.
    const sharing = test.runIf(version === 8);

    sharing(
      'a body that was under way on the silent connection fails, and is not taken for whole',
      async () => {
        const { url, silence } = await serveHttp2({
          '/feed': (stream) => {
            stream.respond({ ':status': 200 });
            stream.write('part');
          },
        });
        const api = connect(url);
        const reading = failureOf(text(await api.get('feed', { as: 'stream' })));
        silence();
        await failureOf(api.get('a', { timeout: 300, retry: false }));
        expect((await reading).name).toBe('NetworkError');
      },
    );

    sharing(
      'a server that is merely slow keeps its connection, and the write that is waiting on it',
      async () => {
        const { url, sessions } = await serveHttp2({
          '/never': () => {},
          '/slow': (stream, connection) => setTimeout(2000).then(() => nameConnection(stream, connection)),
        });
        const api = connect(url);
        await api.get('a');
        const write = api.post('slow');
        expect((await failureOf(api.get('never', { timeout: 300, retry: false }))).name).toBe('TimeoutError');
        expect(await write).toBe(0);
        expect(sessions).toHaveLength(1);
      },
    );

    sharing('a write that is declined with a 421 does not wait for a feed on its connection', async () => {
      let feed: ServerHttp2Stream;
      const { url } = await serveHttp2({
        '/feed': (stream) => {
          feed = stream;
          stream.respond({ ':status': 200 });
          stream.write('part');
        },
        '/orders': (stream, connection) =>
          connection === 0
            ? stream.respond({ ':status': 421 }, { endStream: true })
            : nameConnection(stream, connection),
      });
      const api = connect(url);
      const reading = text(await api.get('feed', { as: 'stream' }));
      expect(await api.post('orders', { timeout: 5000 })).toBeGreaterThan(0);
      feed.end(' and the rest');
      expect(await reading).toBe('part and the rest');
    });

    test('writes that are declined with a 421 go on another connection', async () => {
      const { url } = await serveHttp2({
        '/orders': (stream, connection) =>
          connection === 0
            ? stream.respond({ ':status': 421 }, { endStream: true })
            : nameConnection(stream, connection),
      });
      const api = connect(url);
      await api.get('a');
      const connections = await Promise.all([1, 2, 3].map((json) => api.post('orders', { json })));
      expect(Math.min(...connections)).toBeGreaterThan(0);
    });
  });
});
