import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { deferred, ok, play, reset, until } from './servers.js';
import { DEFAULT, FETCH, PATCHED } from './transports.js';

const TEXT = 'größe '.repeat(50_000);
const BYTES = Buffer.from(TEXT);
const total = BYTES.length;

/** A client, and the reports that its uploads give. */
function reporting(url: string, onReport = () => {}) {
  const reports: { loaded: number; total?: number }[] = [];
  const api = DEFAULT.connect(url, {
    onUploadProgress({ context: _context, ...count }) {
      reports.push(count);
      onReport();
    },
  });
  return { api, reports };
}

describe.each([FETCH, PATCHED])('upload progress through $name', ({ connect }) => {
  test.each([
    ['text', TEXT],
    ['a Blob', new Blob([BYTES])],
  ])('follows %s, which keeps its length', async (_, body) => {
    const { url, seen } = await play(ok);
    const loaded: number[] = [];
    await connect(url).put('a', { body, onUploadProgress: (progress) => loaded.push(progress.loaded) });
    expect(seen).toMatchObject([{ body: TEXT, headers: { 'content-length': `${total}` } }]);
    expect(loaded.slice(0, 2)).toEqual([0, 65_536]);
    expect(loaded.at(-1)).toBe(total);
  });
});

describe('upload progress on a dispatcher', () => {
  test.each([
    ['text', TEXT],
    ['bytes', BYTES],
    ['a Blob', new Blob([BYTES])],
  ])('%s keeps its length, and counts from 0 again on a retry', async (_, body) => {
    const { url, seen } = await play(reset, ok);
    const { api, reports } = reporting(url);
    await api.put('a', { body });
    const sent = [TEXT, `${total}`];
    expect(seen.map(({ body, headers }) => [body, headers['content-length']])).toEqual([sent, sent]);
    const steps = [0, 65_536, 131_072, 196_608, 262_144, 327_680, 393_216, total];
    expect(reports).toEqual([...steps, ...steps].map((loaded) => ({ loaded, total })));
  });

  test('a stream has no total', async () => {
    const { url, seen } = await play(ok);
    const { api, reports } = reporting(url);
    await api.post('a', { body: Readable.from(['größe', Buffer.from('!')]) });
    expect(seen[0].body).toBe('größe!');
    expect(reports).toStrictEqual([{ loaded: 0 }, { loaded: 7 }, { loaded: 8 }]);
  });

  test('follows what the connection has taken, not what was handed over', async () => {
    const reading = deferred();
    const { url } = await serve(async (request, response) => {
      await reading.promise;
      request.resume().on('end', () => response.end());
    });
    const { api, reports } = reporting(url);
    const size = 2 ** 26;
    const call = api.post('a', { body: new Uint8Array(size) });
    await until(() => reports.length > 1);
    for (let turn = 0; turn < 2000; turn++) await setImmediate();
    expect(reports.at(-1).loaded).toBeLessThan(size / 2);
    reading.resolve();
    await call;
    expect(reports.at(-1)).toEqual({ loaded: size, total: size });
  });

  test('a listener that throws does not break the upload', async () => {
    const { url, seen } = await play(ok);
    const { api } = reporting(url, () => {
      throw new Error('The bar is gone.');
    });
    await api.post('a', { body: TEXT });
    expect(seen[0].body).toBe(TEXT);
  });

  test('a file that cannot be opened fails the call, and not the process', async () => {
    const { url, seen } = await play(ok);
    const body = createReadStream(new URL('no-such-file', import.meta.url));
    expect((await failureOf(reporting(url).api.post('a', { body }))).cause.code).toBe('ENOENT');
    expect(seen).toEqual([]);
  });
});
