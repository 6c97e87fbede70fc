import { text } from 'node:stream/consumers';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { answer, begin, closed, cut, endless, ok, play } from './servers.js';
import { STACKS } from './transports.js';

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
  ['identity', plain],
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

test('undici refuses a tower of codings, and closes the connection', async () => {
  const { url, seen } = await play(begin(200, { 'content-encoding': Array(6).fill('gzip').join() }));
  const stream = await STACKS[1].connect(url).get('a', { as: 'stream' });
  expect((await failureOf(text(stream))).message).toContain('over 5 content codings');
  await closed(seen);
});
