import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { type Client, type Progress, RequestError } from 'surefetch';
import { download, type StreamOptions } from 'surefetch/streams';
import { describe, expect, test } from 'vitest';
import { answer, begin, closed, play, reset, until } from '../../http/transports/servers.js';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { broken, CLIENTS, connect, drain, sendAndCut } from './support.js';

const FILE = Buffer.from('0123456789');
const V1 = { etag: '"v1"' };
const WHOLE = { ...V1, 'content-length': 10 };
const firstFour = broken(200, WHOLE, '0123');
const rest = (headers = {}, body = '456789') =>
  answer(206, { ...V1, 'content-range': 'bytes 4-9/10', ...headers }, body);

async function fetchFile(api: Client, options?: StreamOptions) {
  const { items, error } = await drain(await download(api, 'file', options));
  return { got: Buffer.concat(items).toString(), error };
}

test("counts progress across a resume for the client's own listener", async () => {
  const loaded: number[] = [];
  const { url } = await play(firstFour, rest());
  await fetchFile(connect(url, { onDownloadProgress: (progress) => loaded.push(progress.loaded) }));
  expect(loaded).toEqual([4, 10]);
});

describe.each(CLIENTS)('on $name', ({ connect }) => {
  test.each([
    ['a dropped connection', firstFour],
    ['a stall', begin(200, WHOLE, '0123')],
    ['a dropped connection in a body of unknown length', broken(200, V1, '0123')],
  ])('resumes after %s, with fresh credentials, and counts progress across it', async (_, first) => {
    const { url, seen } = await play(first, rest());
    const reports: Progress[] = [];
    let tokens = 0;
    const api = connect(url, { auth: () => `Bearer ${++tokens}` });
    const onDownloadProgress = (progress: Progress) => reports.push(progress);
    expect(await fetchFile(api, { idleTimeout: 500, onDownloadProgress })).toEqual({ got: '0123456789' });
    expect(seen[0].headers['accept-encoding']).toBe('identity');
    expect(seen[1].headers).toMatchObject({
      range: 'bytes=4-',
      'if-range': '"v1"',
      authorization: 'Bearer 2',
    });
    expect(reports.map(({ loaded }) => loaded)).toEqual([4, 10]);
    expect(reports[1].total).toBe(10);
  });

  test('fetches a file that comes compressed regardless whole again, and skips what it has', async () => {
    const file = randomBytes(200_000);
    const [headers, zipped] = [{ ...V1, 'content-encoding': 'gzip' }, gzipSync(file)];
    const { url, seen } = await play(
      broken(200, headers, zipped.subarray(0, 100_000)),
      answer(200, headers, zipped),
    );
    expect((await buffer(await download(connect(url), 'file'))).equals(file)).toBe(true);
    expect(seen.map(({ headers }) => headers.range)).toEqual([undefined, undefined]);
  });

  test('closes the connection on break', async () => {
    const { url, seen } = await play(begin(200, WHOLE, '0123'));
    for await (const _ of await download(connect(url), 'file')) break;
    await closed(seen);
    expect(seen).toHaveLength(1);
  });
});

const MODIFIED = 'Mon, 01 Jan 2024 00:00:00 GMT';

test.each([
  ['a server that ignores Range', [firstFour, answer(200, WHOLE, FILE)]],
  [
    'a server that sends less than it was asked for',
    [
      firstFour,
      rest({ 'content-range': 'bytes 4-6/10' }, '456'),
      rest({ 'content-range': 'bytes 7-9/10' }, '789'),
    ],
  ],
  ['a dropped connection before any byte, with no validator', [broken(200, {}, ''), answer(200, {}, FILE)]],
  [
    'a dropped connection after the last byte',
    [broken(200, V1, FILE), answer(416, { 'content-range': 'bytes */10' })],
  ],
  [
    'parts of a file of unknown size',
    [
      broken(200, V1, '0123'),
      rest({ 'content-range': 'bytes 4-6/*' }, '456'),
      rest({ 'content-range': 'bytes 7-9/*' }, '789'),
      answer(416, { 'content-range': 'bytes */10' }),
    ],
  ],
  ['a part that does not repeat the size', [firstFour, rest({ 'content-range': 'bytes 4-9/*' })]],
  [
    'a part that does not repeat the date',
    [
      broken(200, { 'last-modified': MODIFIED }, '0123'),
      answer(206, { 'content-range': 'bytes 4-9/10' }, '456789'),
    ],
  ],
  [
    'a first part that is called a 200',
    [answer(200, { ...V1, 'content-range': 'bytes 0-3/10' }, '0123'), rest()],
  ],
  ['failed reconnections', [firstFour, reset, answer(503), rest()]],
  [
    'a date in place of an ETag',
    [
      broken(200, { 'last-modified': MODIFIED }, '0123'),
      answer(206, { 'last-modified': MODIFIED, 'content-range': 'bytes 4-9/10' }, '456789'),
    ],
  ],
])('delivers the whole file through %s', async (_, steps) => {
  expect(await fetchFile(connect((await play(...steps)).url))).toEqual({ got: '0123456789' });
});

test.each([
  ['a changed file', answer(200, { etag: '"v2"' }, 'abcdefghij'), 'the file has changed'],
  ['a part of a changed file', rest({ etag: '"v2"' }, 'efghij'), 'the file has changed'],
  ['a part with no ETag', answer(206, { 'content-range': 'bytes 4-9/10' }, 'efghij'), 'the file has changed'],
  ['another size', rest({ 'content-range': 'bytes 4-9/11' }), 'size'],
  ['an earlier start', rest({ 'content-range': 'bytes 3-9/10' }, '3456789'), 'Content-Range'],
  ['a later start', rest({ 'content-range': 'bytes 5-9/10' }, '56789'), 'Content-Range'],
  ['no Content-Range', answer(206, V1, '456789'), 'Content-Range'],
  ['a length that is not that of its range', rest({ 'content-length': 10 }, '0123456789'), 'Content-Range'],
  ['more than its range', rest({ 'transfer-encoding': 'chunked' }, '0123456789'), 'Content-Range'],
  ['another encoding', answer(200, { ...V1, 'content-encoding': 'gzip' }, gzipSync(FILE)), 'encoding'],
  ['a 416', answer(416, { 'content-range': 'bytes */4' }), '416'],
])('fails, and joins nothing, when the resume gets %s', async (_, second, why) => {
  const { url, seen } = await play(firstFour, second);
  const { got, error } = await fetchFile(connect(url));
  expect(got).toBe('0123');
  expect(error).toBeInstanceOf(RequestError);
  expect(error.message).toContain(why);
  expect(seen).toHaveLength(2);
});

test.each([
  ['no validator', {}],
  ['a weak ETag alone', { etag: 'W/"v1"' }],
  ['a date within the second of the response', { 'last-modified': MODIFIED, date: MODIFIED }],
])('does not ask for the rest of a file with %s', async (_, headers) => {
  const { url, seen } = await play(broken(200, headers, '0123'));
  const { error } = await fetchFile(connect(url));
  expect(error).toMatchObject({ name: 'NetworkError', message: expect.stringContaining('no strong ETag') });
  expect(seen).toHaveLength(1);
});

test.each([
  [
    'a slice that is called a 200',
    answer(200, { ...V1, 'content-range': 'bytes 4-9/10' }, '456789'),
    'Content-Range',
  ],
  ['a slice that is not marked at all', answer(200, V1, '456789'), 'not the same'],
  ['another file under the same ETag', answer(200, V1, '012x456789'), 'not the same'],
])('joins nothing to a body of unknown length when the resume gets %s', async (_, second, why) => {
  const { got, error } = await fetchFile(connect((await play(broken(200, V1, '0123'), second)).url));
  expect([got, error.message]).toEqual(['0123', expect.stringContaining(why)]);
});

test('notices a long file that comes again with its bytes shifted, whatever the caller did to its own', async () => {
  const file = Buffer.concat([Buffer.alloc(100_000), randomBytes(100_000)]);
  async function read(second: Buffer) {
    const { url } = await play(broken(200, V1, file.subarray(0, 150_000)), answer(200, V1, second));
    for await (const chunk of await download(connect(url), 'file')) chunk.fill(1);
  }
  await read(file);
  await expect(read(file.subarray(1))).rejects.toThrow('not the same');
});

test('does not take a slice that is called a 200 for the file', async () => {
  const { url } = await play(answer(200, { 'content-range': 'bytes 4-9/10' }, '456789'));
  await expect(download(connect(url), 'file')).rejects.toThrow('Content-Range');
});

describe('a weak ETag beside an old date', () => {
  const weak = { etag: 'W/"v1"', 'last-modified': MODIFIED };

  test('resumes by If-Unmodified-Since', async () => {
    const { url, seen } = await play(broken(200, weak, '0123'), rest(weak));
    expect(await fetchFile(connect(url))).toEqual({ got: '0123456789' });
    expect([seen[1].headers['if-unmodified-since'], seen[1].headers['if-range']]).toEqual([
      MODIFIED,
      undefined,
    ]);
  });

  test.each([
    ['a 412', answer(412)],
    ['another ETag', rest({ ...weak, etag: 'W/"v2"' })],
    ['an earlier date', rest({ ...weak, 'last-modified': 'Sun, 01 Jan 2023 00:00:00 GMT' })],
  ])('takes %s for a change', async (_, second) => {
    const { got, error } = await fetchFile(connect((await play(broken(200, weak, '0123'), second)).url));
    expect([got, error.message]).toEqual(['0123', expect.stringContaining('the file has changed')]);
  });
});

test('does not trust an ETag once the redirect leads to another file', async () => {
  const to = (location: string) => answer(302, { location });
  const { url } = await play(to('/1.0'), firstFour, to('/2.0'), rest({}, 'efghij'));
  const { got, error } = await fetchFile(connect(url));
  expect([got, error.message]).toEqual(['0123', expect.stringContaining('another file')]);
});

test.each([
  ['get no byte', broken(206, { ...V1, 'content-range': 'bytes 4-9/10' }, '')],
  ['are reset', reset],
  ['get only what it has', firstFour],
])('gives up after retry.limit resumes that %s', async (_, step) => {
  const { url, seen } = await play(firstFour, step);
  const { error } = await fetchFile(connect(url), { retry: { limit: 2 } });
  expect(error.name).toBe('NetworkError');
  expect(seen).toHaveLength(3);
});

test.each([
  ['retry: false', { retry: false as const }, 'not-applied'],
  ['retry.when', { retry: { when: () => false } }, 'not-applied'],
  ['a POST', { method: 'POST', idempotency: true }, 'applied'],
])('does not resume with %s', async (_, options, outcome) => {
  const { url, seen } = await play(firstFour, rest());
  expect((await fetchFile(connect(url), options)).error).toMatchObject({ name: 'NetworkError', outcome });
  expect(seen).toHaveLength(1);
});

test('cancelling ends a resume that is under way', async () => {
  const { url, seen } = await play(firstFour, () => {});
  const reader = (await download(connect(url), 'file')).getReader();
  await reader.read();
  const pending = reader.read();
  await until(() => seen.length === 2);
  await reader.cancel();
  expect((await pending).done).toBe(true);
  await closed(seen);
});

test('rejects with the problem, or with a TypeError before anything is sent', async () => {
  const { url, seen } = await play(answer(404));
  const api = connect(url);
  await expect(download(api, 'file', { headers: { Range: 'bytes=5-' } })).rejects.toThrow(TypeError);
  await expect(download({} as Client, 'file')).rejects.toThrow('api must be a client');
  expect(seen).toEqual([]);
  expect(await failureOf(download(api, 'file'))).toMatchObject({ name: 'ProblemError', status: 404 });
});

test('does not take a 304 for an empty file', async () => {
  const api = connect((await play(answer(304))).url);
  await expect(download(api, 'file', { headers: { 'if-none-match': '"v1"' } })).rejects.toThrow('got 304');
});

test('delivers one whole version or an error, whatever is truncated, changed and mislabelled', async () => {
  const versions = Array.from({ length: 8 }, (_, version) =>
    Buffer.from(Array.from({ length: 60 }, (_, at) => at + version)),
  );
  const sound = ['honoured', 'of unknown size', 'ignored', 'without If-Range'];
  const unsound = [
    'off by one',
    'called a 200',
    'called a 200 and unmarked',
    'generated again under its ETag',
  ];
  const connection = fc.record({
    cutAfter: fc.nat(60),
    changes: fc.nat(7).map((roll) => roll === 0),
    ranges: fc.constantFrom(...sound, ...sound, ...unsound),
  });
  let respond: (response: ServerResponse) => void;
  const api = connect((await serve((_, response) => respond(response))).url, { retry: { limit: 8 } });

  const property = fc.asyncProperty(
    fc.array(connection, { maxLength: 7 }),
    fc.boolean(),
    async (script, sized) => {
      const plans = [...script];
      let version = 0;
      respond = (response) => {
        const { cutAfter = Infinity, changes = false, ranges = 'honoured' } = plans.shift() ?? {};
        if (changes) version++;
        const { range, 'if-range': wanted } = response.req.headers;
        const etag = `"${version}"`;
        const isAnew = !!range && ranges === 'generated again under its ETag';
        const isPart =
          !!range && !isAnew && ranges !== 'ignored' && (wanted === etag || ranges === 'without If-Range');
        const start = isPart ? Number.parseInt(range.slice(6), 10) - Number(ranges === 'off by one') : 0;
        if (start === 60) return response.writeHead(416, { etag, 'content-range': 'bytes */60' }).end();

        const body = isAnew ? versions[version].map((byte) => ~byte) : versions[version].subarray(start);
        if (sized) response.setHeader('content-length', body.length);
        if (isPart && !ranges.endsWith('unmarked'))
          response.setHeader('content-range', `bytes ${start}-59/${ranges === 'of unknown size' ? '*' : 60}`);
        response.writeHead(isPart && !ranges.startsWith('called a 200') ? 206 : 200, { etag });
        return cutAfter < body.length ? sendAndCut(response, body.subarray(0, cutAfter)) : response.end(body);
      };
      const { items, error } = await drain(await download(api, 'file'));
      const got = Buffer.concat(items);
      expect(got).toEqual(versions[got[0]].subarray(0, error ? got.length : 60));
      if (error) expect(error).toBeInstanceOf(RequestError);
      if (script.every(({ changes, ranges }) => !changes && sound.includes(ranges)))
        expect(error).toBeUndefined();
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 200 });
}, 60_000);

test('a 200 with a range that cannot be read is not joined, though it begins as the file does', async () => {
  const { url } = await play(
    broken(200, V1, 'AAA'),
    answer(200, { ...V1, 'content-range': '3-9/10' }, 'AAAAHIJ'),
  );
  expect(await fetchFile(connect(url))).toMatchObject({
    got: 'AAA',
    error: { message: expect.stringContaining('Content-Range') },
  });
});

test('a first response whose range counts rows is the file', async () => {
  const { url } = await play(answer(200, { 'content-range': '10-24/*' }, 'rows'));
  expect(await fetchFile(connect(url))).toEqual({ got: 'rows', error: undefined });
});
