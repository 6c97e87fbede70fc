import { createSecureServer, type OutgoingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { Agent } from 'undici';
import { describe, expect, test } from 'vitest';
import { headersArrive, listen, pem } from './servers.js';
import { DEFAULT, NodesAgent, owned } from './transports.js';

type Drop = (stream: ServerHttp2Stream, socket: Socket) => unknown;

/** Begins its first answer and then drops it. Later answers are whole. */
async function serveDropping(headers: OutgoingHttpHeaders, drop: Drop): Promise<string> {
  let requests = 0;
  const server = createSecureServer({ key: pem('key'), cert: pem('server') });
  server.on('stream', async (stream, request) => {
    // Dropping a stream raises an error on this side too.
    stream.on('error', () => {});
    if (requests++ > 0 || request[':method'] === 'HEAD') {
      stream.respond({ 'content-length': 5 });
      if (stream.writable) stream.end('whole');
      return;
    }
    stream.respond(headers);
    await Promise.all([headersArrive(), new Promise((written) => stream.write('part', written))]);
    drop(stream, sockets[0]);
  });
  const { host, sockets } = await listen(server);
  return `https://${host}`;
}

describe.each([
  ['the installed Agent', Agent],
  ["Node's Agent", NodesAgent],
])('HTTP/2 on %s', (_, Kind) => {
  const connect = (url: string) =>
    DEFAULT.connect(url, {}, owned(new Kind({ allowH2: true, connect: { ca: pem('server') } })));

  test.each<[string, OutgoingHttpHeaders, Drop]>([
    ['is reset with an error', {}, (stream) => stream.destroy(new Error('Broken.'))],
    ['is reset with none, short of its length', { 'content-length': 100 }, (stream) => stream.destroy()],
    ['loses its connection', {}, (_, socket) => socket.destroy()],
    ['has its connection reset', {}, (_, socket) => socket.resetAndDestroy()],
  ])('a body that %s is retried', async (_, headers, drop) => {
    expect(await connect(await serveDropping(headers, drop)).get('a', { as: 'text' })).toBe('whole');
  });

  test("a HEAD's length announces no body", async () => {
    const result = await connect(await serveDropping({}, () => {})).request('HEAD', 'a');
    expect(result).toMatchObject({ status: 200, attempts: 1 });
  });
});
