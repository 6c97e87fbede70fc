import { text } from 'node:stream/consumers';
import zlib, { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { createClient } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { answer, begin, closed, cut, endless, ok, play } from './servers.js';
import { PATCHED, STACKS } from './transports.js';

const data = { note: 'größer '.repeat(20_000) };
const plain = Buffer.from(JSON.stringify(data));
const gzipped = gzipSync(plain);
const gzip = { 'content-encoding': 'gzip' };

const CODINGS = [
  ['gzip', gzipped],
  ['X-GZIP', gzipped],
  ['br', brotliCompressSync(plain)],
  ['deflate', deflateSync(plain)],
  ['gzip, br', brotliCompressSync(gzipped)],
  ['identity, gzip', gzipped],
  ['br,identity', brotliCompressSync(plain)],
  ['gzip, aws-chunked', gzipped],
  ['identity', plain],
  ['UTF-8', plain],
  ['unheard-of', plain],
] as const;

describe.each(STACKS)('$name', ({ connect }) => {
  describe.each(CODINGS)('Content-Encoding: %s', (coding, bytes) => {
    const step = answer(200, { 'content-encoding': coding }, bytes);

    test('is read whole or as a stream', async () => {
      const api = connect((await play(step)).url);
      expect(await api.get('a')).toEqual(data);
      expect(await text(await api.get('a', { as: 'stream' }))).toBe(`${plain}`);
    });

    test('counts towards maxResponseBytes as decompressed, to the byte', async () => {
      const api = connect((await play(step)).url);
      expect(await api.get('a', { maxResponseBytes: plain.length })).toEqual(data);
      const error = await failureOf(api.put('a', { maxResponseBytes: plain.length - 1 }));
      expect(error).toMatchObject({ name: 'DecodeError', outcome: 'applied', attempts: 1 });
    });
  });

  test('asks for gzip, except for a range or where the caller says otherwise', async () => {
    const { url, seen } = await play(ok);
    for (const headers of [{}, { range: 'bytes=0-9' }, { 'accept-encoding': 'br' }]) {
      await connect(url).get('a', { headers });
    }
    const asked = seen.map(({ headers }) => headers['accept-encoding']);
    expect(asked).toEqual([expect.stringContaining('gzip'), 'identity', 'br']);
  });

  test.each([
    ['gzip', gzipSync],
    ['br', brotliCompressSync],
  ])('a small body in %s is read, and counts as decompressed', async (coding, compress) => {
    const api = connect(
      (await play(answer(200, { 'content-encoding': coding }, compress('a'.repeat(999))))).url,
    );
    expect(await api.get('a', { as: 'text' })).toBe('a'.repeat(999));
    expect((await failureOf(api.get('a', { as: 'text', maxResponseBytes: 998 }))).name).toBe('DecodeError');
  });

  test('deflate with no zlib header is read', async () => {
    const { url } = await play(answer(200, { 'content-encoding': 'deflate' }, deflateRawSync(plain)));
    expect(await connect(url).get('a')).toEqual(data);
  });

  test('zstd is decoded where Node can, and is otherwise refused by name', async () => {
    // One frame with a raw block that holds "hi" (RFC 8878 §3.1.1).
    const frame = Buffer.from('28b52ffd20021100006869', 'hex');
    const { url } = await play(answer(200, { 'content-encoding': 'zstd' }, frame));
    const result = await connect(url)
      .get('a', { as: 'text' })
      .catch((error) => `${error}`);
    expect(result).toMatch('createZstdDecompress' in zlib ? /^hi$/ : /^DecodeError: .* in zstd,/);
  });

  test.each(['compress', 'gzip, xz'])('a body in %s is refused by name, and not retried', async (coding) => {
    const { url, seen } = await play(begin(200, { 'content-encoding': coding }, Buffer.of(0x1f, 0x9d, 0x90)));
    const error = await failureOf(connect(url).put('a', { as: 'text' }));
    expect(error).toMatchObject({ name: 'DecodeError', outcome: 'applied', attempts: 1 });
    expect(error.message).toContain(coding.split(' ').at(-1));
    await closed(seen);
  });

  test('a compressed problem is read', async () => {
    const { url } = await play(answer(422, gzip, gzipSync('{"title":"No such account"}')));
    expect((await failureOf(connect(url).get('a'))).title).toBe('No such account');
  });

  test.each(['gzip', 'br', 'deflate'])('an empty body labelled %s is no data', async (coding) => {
    const api = connect((await play(answer(200, { 'content-encoding': coding }))).url);
    expect([await api.head('a'), await api.get('a')]).toEqual([undefined, undefined]);
  });

  test.each([
    [200, 'DecodeError'],
    [400, 'ProblemError'],
  ])('a %i that inflates without end is a %s, and its connection is closed', async (status, name) => {
    const { url, seen } = await play(endless(status, gzip, gzipped));
    const error = await failureOf(connect(url).get('a', { maxResponseBytes: 2 ** 20 }));
    expect(error).toMatchObject({ name, attempts: 1 });
    await closed(seen);
  });

  test('a compressed body that is cut is retried, and never passed off as whole', async () => {
    const { url } = await play(cut(200, gzip, gzipped.subarray(0, 200)), ok);
    expect(await connect(url).get('a', { as: 'text' })).toBe('{"ok":true}');
  });

  test('a corrupt body fails an applied write or a stream, and its connection is closed', async () => {
    const { url, seen } = await play(begin(200, gzip, 'This is not gzip.'));
    const api = connect(url);
    expect(await failureOf(api.post('a'))).toMatchObject({ name: 'NetworkError', outcome: 'applied' });
    expect(await failureOf(text(await api.get('a', { as: 'stream' })))).toBeInstanceOf(Error);
    await closed(seen);
  });
});

describe('behind a wrapper that passes on only the URL', () => {
  const get = async (coding: string, bytes: Uint8Array) => {
    const { url } = await play(answer(200, { 'content-encoding': coding }, bytes));
    return createClient({ fetch: (request) => fetch(request.url) }).get(url, { as: 'text' });
  };

  test.each(CODINGS)('Content-Encoding: %s is decoded exactly once', async (coding, bytes) => {
    expect(await get(coding, bytes)).toBe(`${plain}`);
  });

  test('a coding that nothing can decode is rejected by name', async () => {
    expect((await failureOf(get('xz', gzipped))).message).toContain('in xz');
  });
});

// `fetch` asks zlib to overlook a missing end.
describe.each([...STACKS, PATCHED])('$name', ({ connect }) => {
  describe.each([
    ['gzip', gzipped],
    ['br', brotliCompressSync(plain)],
    ['deflate', deflateSync(plain)],
    ['deflate', deflateRawSync(plain)],
    ['gzip', gzipSync('A body that is small.')],
    ['br', brotliCompressSync('A body that is small.')],
  ])('a %s stream that stops short inside a whole answer', (coding, bytes) => {
    const upTo = (end: number) => answer(200, { 'content-encoding': coding }, bytes.subarray(0, end));

    test.each([1, bytes.length >> 1, bytes.length - 1])('at byte %i is retried', async (end) => {
      const { url } = await play(upTo(end), ok);
      expect(await connect(url).get('a', { as: 'text' })).toBe('{"ok":true}');
    });

    test('fails a stream', async () => {
      const { url } = await play(upTo(bytes.length >> 1));
      expect(await failureOf(text(await connect(url).get('a', { as: 'stream' })))).toBeInstanceOf(Error);
    });
  });

  test('an empty body is no data even in a coding that cannot be undone', async () => {
    const api = connect((await play(answer(200, { 'content-encoding': 'compress' }))).url);
    expect([await api.head('a'), await api.get('a')]).toEqual([undefined, undefined]);
  });

  test('refuses a tower of codings, and closes the connection', async () => {
    const { url, seen } = await play(begin(200, { 'content-encoding': Array(6).fill('gzip').join() }));
    const stream = await connect(url).get('a', { as: 'stream' });
    expect((await failureOf(text(stream))).message).toContain('over 5 content codings');
    await closed(seen);
  });
});
