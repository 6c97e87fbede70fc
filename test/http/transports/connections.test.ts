import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { NetworkError, ProblemError } from 'surefetch';
import { Agent } from 'undici';
import { describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import {
  answer,
  closed,
  cut,
  endless,
  hangUp,
  headersArrive,
  listenRaw,
  ok,
  play,
  refusingUrl,
  reset,
  type Step,
  until,
} from './servers.js';
import { FETCH, owned, PATCHED, STACKS, TRANSPORTS } from './transports.js';

const json = { amount: 5 };

describe.each(STACKS)('$name', ({ connect }) => {
  describe.each([
    ['reset', reset],
    ['closed', hangUp],
  ])('a connection %s after the request was read', (_, drop) => {
    test('is retried for a read', async () => {
      const { url } = await play(drop, ok);
      expect(await connect(url).request('GET', 'a')).toMatchObject({ data: { ok: true }, attempts: 2 });
    });

    test('leaves a write with no key in doubt, and not resent, also on a reused connection', async () => {
      const { url, seen } = await play(ok, drop, ok);
      const api = connect(url);
      await api.get('warm');
      const error = await failureOf(api.post('a', { json }));
      expect(error).toBeInstanceOf(NetworkError);
      expect(error).toMatchObject({ outcome: 'unknown', attempts: 1 });
      expect(seen.map(({ method }) => method)).toEqual(['GET', 'POST']);
    });

    test('has a keyed write resent with the same key and bytes', async () => {
      const { url, seen } = await play(drop, ok);
      const { idempotencyKey } = await connect(url, { idempotency: true }).request('POST', 'a', { json });
      const sent = [`"${idempotencyKey}"`, '{"amount":5}'];
      expect(seen.map(({ headers, body }) => [headers['idempotency-key'], body])).toEqual([sent, sent]);
    });
  });

  test('a reset before the request was read is in doubt too, since the client cannot tell', async () => {
    const { host } = await listenRaw((socket) => socket.resetAndDestroy());
    const error = await failureOf(connect(`http://${host}`).post('a', { body: new Uint8Array(2 ** 20) }));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'unknown', attempts: 1 });
  });

  test.each([
    ['headers that break off', 'HTTP/1.1 200 OK\r\ncontent-le'],
    ['an answer that is not HTTP', 'SSH-2.0-server\r\n'],
    ['an interim answer and no other', 'HTTP/1.1 103 Early Hints\r\n\r\n'],
  ])('a write is in doubt after %s', async (_, text) => {
    const { host } = await listenRaw((socket) => socket.end(text));
    const error = await failureOf(connect(`http://${host}`).post('a', { json }));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'unknown' });
  });

  test('a refused connection is not applied, and is retried only if the request is repeatable', async () => {
    const api = connect(await refusingUrl());
    const error = await failureOf(api.post('a', { json }));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'not-applied', attempts: 1 });
    expect(error.message).toContain('ECONNREFUSED');
    const keyed = await failureOf(api.post('a', { json, idempotency: true }));
    expect(keyed).toMatchObject({ outcome: 'not-applied', attempts: 4 });
  });

  test('a refused connection does not settle the doubt of an earlier attempt', async () => {
    const { url, server, seen } = await play((response) => {
      server.close();
      reset(response);
    });
    const error = await failureOf(connect(url, { idempotency: true }).post('a', { json }));
    expect(error).toMatchObject({ outcome: 'unknown', attempts: 4 });
    expect(error.message).toContain('ECONNREFUSED');
    expect(seen).toHaveLength(1);
  });

  test('a header that undici will not write is not applied and not retried', async () => {
    const { url, seen } = await play(ok);
    const error = await failureOf(connect(url).put('a', { json, headers: { 'transfer-encoding': 'gzip' } }));
    expect(error).toMatchObject({ outcome: 'not-applied', attempts: 1 });
    expect(seen).toEqual([]);
  });

  describe.each([
    ['short of its Content-Length', { 'content-length': 100 }],
    ['short of its Content-Length, on a closing connection', { 'content-length': 100, connection: 'close' }],
    ['before its last chunk', {}],
  ])('a body cut %s', (_, headers) => {
    test('is retried, and never passed off as whole', async () => {
      const { url } = await play(cut(200, headers), ok);
      expect(await connect(url).get('a', { as: 'text' })).toBe('{"ok":true}');
    });

    test('after a 2xx says that the write was applied', async () => {
      const { url } = await play(cut(201, headers));
      const error = await failureOf(connect(url).post('a', { json }));
      expect(error).toMatchObject({ name: 'NetworkError', outcome: 'applied', attempts: 1 });
    });

    test('after a failing status still gives the status', async () => {
      const { url } = await play(cut(422, headers));
      const error = await failureOf(connect(url).post('a', { json }));
      expect(error).toMatchObject({ name: 'ProblemError', status: 422, outcome: 'not-applied' });
    });
  });

  test('an endless error body is cut at 1 MiB, and its connection closed', async () => {
    const { url, seen } = await play(endless(400, {}, Buffer.alloc(50_000, 'x')));
    const error = await failureOf(connect(url).get('a'));
    expect(error).toBeInstanceOf(ProblemError);
    expect([error.status, error.body.length]).toEqual([400, 2 ** 20]);
    await closed(seen);
  });

  test('failing answers that were read whole leave their connections for later calls', async () => {
    const { url, seen } = await play(answer(404, {}, 'No.'));
    const api = connect(url);
    for (let call = 0; call < 10; call++) await failureOf(api.get('a'));
    expect(new Set(seen.map(({ socket }) => socket)).size).toBeLessThan(5);
  });

  test.each([
    ['a refused connection', refusingUrl],
    ['a reset', async () => (await play(reset)).url],
    ['a cut body', async () => (await play(cut(200))).url],
    [
      'a broken answer that echoes the request',
      async () => `http://${(await listenRaw((socket) => socket.end('?? /a?token=hush'))).host}`,
    ],
  ])('the error for %s logs no query value, credential or body', async (_, start) => {
    const api = connect(await start(), { auth: () => 'Bearer hush', headers: { 'x-api-key': 'hush' } });
    const error = await failureOf(api.post('a', { query: { token: 'hush' }, json: { card: 'hush' } }));
    const logged = [error.stack, JSON.stringify(error), inspect(error, { depth: null })].join('\n');
    expect(logged).toContain('NetworkError');
    expect(logged).not.toContain('hush');
  });
});

describe.each(TRANSPORTS)('$name, with a resolver of its own', ({ connect }) => {
  test.each(['ENOTFOUND', 'EAI_AGAIN', 'EAI_FAIL'])(
    'a DNS failure (%s) is retried and not applied',
    async (code) => {
      const failure = Object.assign(new Error('No such host.'), { code, syscall: 'getaddrinfo' });
      const lookup = vi.fn((_host, _options, done) => setImmediate(done, failure));
      const api = connect(
        'http://api.test',
        { idempotency: true },
        owned(new Agent({ connect: { lookup } })),
      );
      const error = await failureOf(api.post('a', { json }));
      expect(error).toMatchObject({ name: 'NetworkError', outcome: 'not-applied', attempts: 4 });
      expect(lookup).toHaveBeenCalledTimes(4);
    },
  );

  test('a host that refuses at each of its addresses is not applied', async () => {
    const { port } = new URL(await refusingUrl());
    // Node drops an address that is listed twice, so the same one is spelt in two ways.
    const addresses = [
      { address: '127.0.0.1', family: 4 },
      { address: '::ffff:127.0.0.1', family: 6 },
    ];
    const lookup = (_host, _options, done) => setImmediate(done, null, addresses);
    const agent = owned(new Agent({ connect: { lookup, autoSelectFamily: true } }));
    const error = await failureOf(connect(`http://api.test:${port}`, {}, agent).post('a', { json }));
    expect(error.outcome).toBe('not-applied');
    expect((error.cause.cause ?? error.cause).errors).toHaveLength(2);
  });
});

describe.each([...STACKS, PATCHED])('$name', ({ connect }) => {
  test('calls that follow one another share one connection', async () => {
    const { url, seen } = await play(ok);
    const api = connect(url);
    for (let call = 0; call < 5; call++) await api.get('a');
    expect(new Set(seen.map(({ socket }) => socket)).size).toBe(1);
  });

  const start = (lines: string) => `HTTP/1.1 200 OK\r\nConnection: close\r\n${lines}\r\n`;
  const chunked = start('Transfer-Encoding: chunked\r\n');

  /** Sends `text`, and lets the client read it before `drop` ends the connection. */
  const dropAfter =
    (text: string, drop: Step): Step =>
    async (response) => {
      response.socket?.write(text);
      await headersArrive();
      drop(response);
    };

  describe.each([
    ['closed before any chunk', chunked, hangUp],
    ['closed between chunks', `${chunked}2\r\n12\r\n`, hangUp],
    ['closed inside a chunk', `${chunked}5\r\n12`, hangUp],
    ['reset between chunks', `${chunked}2\r\n12\r\n`, reset],
    ['reset in a body with no length', `${start('')}12`, reset],
  ])('a connection that was to close and is %s', (_, sent, drop) => {
    test('is retried, and never passed off as whole', async () => {
      const { url } = await play(dropAfter(sent, drop), ok);
      expect(await connect(url).request('GET', 'a')).toMatchObject({ data: { ok: true }, attempts: 2 });
    });

    test('fails a stream', async () => {
      const { url } = await play(dropAfter(sent, drop));
      expect(await failureOf(text(await connect(url).get('a', { as: 'stream' })))).toBeInstanceOf(Error);
    });
  });

  test.each([
    ['its last chunk', `${chunked}2\r\n12\r\n0\r\n\r\n`],
    ['a body with no length', `${start('')}12`],
  ])('a connection that closes right after %s has given the whole', async (_, sent) => {
    const { host } = await listenRaw((socket) => socket.end(sent));
    const calls = Array.from({ length: 20 }, () => connect(`http://${host}`, { retry: false }).get('a'));
    expect(await Promise.all(calls)).toEqual(Array(20).fill(12));
  });

  test('a chunked body on a closing connection is whole for a reader who comes late', async () => {
    const { url, seen } = await play((response) => {
      response.writeHead(200, { connection: 'close' }).write(Buffer.alloc(600_000));
      response.end('end');
    });
    const stream = await connect(url).get('a', { as: 'stream' });
    await until(() => seen[0].socket.writableFinished);
    expect(await text(stream)).toHaveLength(600_003);
  });
});

// Node 20's `fetch` takes this for a whole body on its own Agent.
test('fetch on a current Agent notices a cut in the chunks of a closing connection', async () => {
  const { url } = await play(cut(200, { connection: 'close' }), ok);
  expect(await FETCH.connect(url, {}, owned(new Agent())).get('a', { as: 'text' })).toBe('{"ok":true}');
});
