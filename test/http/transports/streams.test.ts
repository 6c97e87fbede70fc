import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import type { Client } from 'surefetch';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { answer, begin, closed, cut, deferred, ok, play, refusingUrl, until } from './servers.js';
import { FETCH, STACKS } from './transports.js';

const CHUNK = randomBytes(2 ** 16);
/** 64 MiB, which is far more than the buffers of a loopback connection hold. */
const CHUNKS = 1024;

const bytesOf = (part: string) => new TextEncoder().encode(part);

/** A long source that counts what has been taken from it. */
function countedSource(chunk: Uint8Array = CHUNK) {
  const source = { taken: 0, released: false, chunks: generate() };
  async function* generate() {
    try {
      for (; source.taken < CHUNKS; source.taken++) yield chunk;
    } finally {
      source.released = true;
    }
  }
  return source;
}

/** Resolves once a source has begun and then stood still. Counted in turns of the event loop, not in time. */
async function standstill(source: { taken: number }): Promise<void> {
  await until(() => source.taken > 0);
  for (let quiet = 0; quiet < 500; quiet++) {
    const before = source.taken;
    await setImmediate();
    if (source.taken > before) quiet = 0;
  }
}

async function expectWholeWhenReadSlowly(connect: (url: string) => Client, connection: string) {
  const body = randomBytes(2 ** 20);
  const { url } = await play((response) => {
    const { socket } = response;
    response.writeHead(200, { connection, 'content-length': body.length }).end(body, () => socket?.end());
  });
  const received = createHash('sha256');
  for await (const chunk of await connect(url).get('a', { as: 'stream' })) {
    received.update(chunk);
    for (let turn = 0; turn < 20; turn++) await setImmediate();
  }
  expect(received.digest('hex')).toBe(createHash('sha256').update(body).digest('hex'));
}

describe.each(STACKS)('$name', ({ connect }) => {
  describe('a response stream', () => {
    test.each([
      ['plain', {}, CHUNK],
      ['gzip', { 'content-encoding': 'gzip' }, gzipSync(CHUNK)],
    ])('that is %s holds the server back until it is read', async (_, headers, chunk) => {
      const source = countedSource(chunk);
      const { url, seen } = await play((response) =>
        Readable.from(source.chunks).pipe(response.writeHead(200, headers)),
      );
      const reader = (await connect(url).get('a', { as: 'stream', maxResponseBytes: 1 })).getReader();
      await standstill(source);
      const held = source.taken;
      expect(held).toBeLessThan(CHUNKS / 2);
      while (source.taken === held) expect((await reader.read()).value).toBeInstanceOf(Uint8Array);
      await reader.cancel();
      await closed(seen);
    });

    test('is whole for a slow reader, though the server has closed the connection', async () => {
      await expectWholeWhenReadSlowly(connect, 'close');
    });

    test('that is cut fails its reader', async () => {
      const { url } = await play(cut(200));
      expect(await failureOf(text(await connect(url).get('a', { as: 'stream' })))).toBeInstanceOf(Error);
    });

    test('that is cancelled during a read closes its connection', async () => {
      const { url, seen } = await play(begin(200));
      const reader = (await connect(url).get('a', { as: 'stream' })).getReader();
      await reader.read();
      const pending = reader.read();
      await reader.cancel();
      expect((await pending).done).toBe(true);
      await closed(seen);
    });

    test('of a 204 is empty', async () => {
      const { url } = await play(answer(204));
      expect(await text(await connect(url).get('a', { as: 'stream' }))).toBe('');
    });
  });

  describe('a request stream', () => {
    const parts = ['one ', '', 'two'];

    test.each([
      ['a web stream', () => ReadableStream.from(parts.map(bytesOf))],
      ['a Node stream', () => Readable.from(parts.map(bytesOf))],
      ['a Node stream of text', () => Readable.from(parts)],
      ['an async iterable', () => Readable.from(parts.map(bytesOf))[Symbol.asyncIterator]()],
    ])('from %s is sent whole, and only once', async (_, open) => {
      const { url, seen } = await play(answer(503), ok);
      const error = await failureOf(connect(url).put('a', { body: open() }));
      expect(error).toMatchObject({ status: 503, outcome: 'unknown', attempts: 1 });
      expect(seen.map(({ body }) => body)).toEqual(['one two']);
    });

    test('is held back until the server reads', async () => {
      const source = countedSource();
      const reading = deferred();
      const { url } = await serve(async (request, response) => {
        await reading.promise;
        let size = 0;
        for await (const chunk of request) size += chunk.length;
        response.end(`${size}`);
      });
      const received = connect(url).post('a', { body: source.chunks });
      await standstill(source);
      expect(source.taken).toBeLessThan(CHUNKS / 2);
      reading.resolve();
      expect(await received).toBe(CHUNKS * CHUNK.length);
    });

    test('is released when the call is aborted', async () => {
      const source = countedSource();
      const controller = new AbortController();
      const { url } = await serve(() => controller.abort());
      const error = await failureOf(
        connect(url).post('a', { body: source.chunks, signal: controller.signal }),
      );
      expect(error).toMatchObject({ name: 'AbortError', outcome: 'unknown' });
      await until(() => source.released);
      expect(source.taken).toBeLessThan(CHUNKS);
    });

    test.each([413, 200])('is released when the server answers %i before its end', async (status) => {
      const source = countedSource();
      const { url } = await serve((_, response) => response.writeHead(status).end());
      const result = await connect(url)
        .request('POST', 'a', { body: source.chunks })
        .catch((error) => error);
      expect(result.status).toBe(status);
      await until(() => source.released);
    });

    test('that fails half-way is in doubt whatever its error says, and is not passed off as whole', async () => {
      const { url, server } = await serve(() => {});
      const upload = once(server, 'request').then(([request]) => ({ end: failureOf(buffer(request)) }));
      async function* rows() {
        yield bytesOf('first row\n');
        await upload;
        throw Object.assign(new Error('The database is down.'), { code: 'ECONNREFUSED', syscall: 'connect' });
      }
      const error = await failureOf(connect(url).post('a', { body: rows() }));
      expect(error).toMatchObject({ name: 'NetworkError', outcome: 'unknown' });
      expect((await (await upload).end).code).toBe('ECONNRESET');
    });

    test('to a server that refuses the connection is not applied, and is released', async () => {
      const source = countedSource();
      const error = await failureOf(connect(await refusingUrl()).post('a', { body: source.chunks }));
      expect(error).toMatchObject({ name: 'NetworkError', outcome: 'not-applied' });
      await until(() => source.released);
    });

    test("that is a server's own request leaves that server able to answer", async () => {
      const upstream = connect(await refusingUrl());
      const { url } = await serve(async (request, response) => {
        response.end(JSON.stringify((await failureOf(upstream.post('a', { body: request }))).outcome));
      });
      expect(await connect(url).post('a', { body: 'passed on' })).toBe('not-applied');
    });
  });
});

// Node's `fetch` fails the stream here.
test.each(STACKS)(
  '$name keeps a stream whole for a slow reader when its keep-alive ends',
  async ({ connect }) => {
    await expectWholeWhenReadSlowly(connect, 'keep-alive');
  },
);

test('a stream is refused, with nothing sent, where fetch would send it as text', async () => {
  class StringifyingRequest extends Request {
    constructor(input, init) {
      super(input, { ...init, body: init.body && `${init.body}` });
    }
  }
  vi.stubGlobal('Request', StringifyingRequest);
  onTestFinished(() => void vi.unstubAllGlobals());
  const { url, seen } = await play(ok);
  const error = await failureOf(FETCH.connect(url).post('a', { body: new Blob(['a']).stream() }));
  expect(error).toEqual(new TypeError('body cannot be a stream here. Use a Blob.'));
  expect(seen).toEqual([]);
});
