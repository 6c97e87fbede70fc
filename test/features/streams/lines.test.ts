import { createClient } from 'surefetch';
import { type LinesOptions, lines } from 'surefetch/streams';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { begin, closed, endless, play } from '../../http/transports/servers.js';
import { broken, CLIENTS, drain } from './support.js';

/** Reads a body once whole and once byte by byte, which must come to the same. */
async function read(body: string | Buffer, options?: LinesOptions, headers = {}) {
  const bytes = Buffer.from(body);
  const [atOnce, byByte] = await Promise.all(
    [[bytes], Array.from(bytes, (byte) => Uint8Array.of(byte))].map((chunks) => {
      const api = createClient({ fetch: async () => new Response(ReadableStream.from(chunks), { headers }) });
      return drain(lines(api, 'https://api.test/a', options));
    }),
  );
  expect([byByte.items, byByte.error?.message]).toEqual([atOnce.items, atOnce.error?.message]);
  return atOnce;
}

test('reads past a byte order mark, CRLF, blank lines and a missing last newline', async () => {
  expect(await read('\uFEFF{"a":"é😀"}\r\n\r\n \n12\nnull\n[1]')).toEqual({
    items: [{ a: 'é😀' }, 12, null, [1]],
  });
});

test('decodes the declared charset', async () => {
  const headers = { 'content-type': 'application/x-ndjson; charset=ISO-8859-1' };
  expect(await read(Buffer.from('"café"\n', 'latin1'), {}, headers)).toEqual({ items: ['café'] });
});

test.each([
  ['a truncated object', '{"a":', 'truncated'],
  ['a number that may be truncated', '12', 'truncated'],
  ['a line that is not JSON', 'oops\n3\n', 'not JSON'],
  ['a line past maxResponseBytes', '"éééééé"\n3\n', 'maxResponseBytes'],
])('yields the lines before %s, and then throws', async (_, tail, why) => {
  const { items, error } = await read(`"12345678"\n2\n${tail}`, { maxResponseBytes: 10 });
  expect([items, error.name]).toEqual([['12345678', 2], 'DecodeError']);
  expect(error.message).toMatch(RegExp(`${why}.*on line 3`));
});

test('checks each value with the schema, and yields its output', async () => {
  const schema = z.object({ id: z.number().transform(async (id) => `#${id}`) });
  const { items, error } = await read('{"id":1}\n{"id":"2"}\n', { schema, method: 'POST' });
  expect(items).toEqual([{ id: '#1' }]);
  expect(error).toMatchObject({ name: 'DecodeError', outcome: 'applied' });
  expect(error.message).toContain('fails the schema at id, on line 2');
});

test('parses with parseJson', async () => {
  expect(await read('9007199254740993\n', { parseJson: BigInt })).toEqual({ items: [9007199254740993n] });
});

describe.each(CLIENTS)('on $name', ({ connect }) => {
  test('throws at a break, even between lines', async () => {
    const { url, seen } = await play(broken(200, {}, '1\n2\n'));
    expect(await drain(lines(connect(url), 'a'))).toMatchObject({
      items: [1, 2],
      error: { name: 'NetworkError' },
    });
    expect(seen).toHaveLength(1);
  });

  test('gives up on a line that never ends', async () => {
    const { url, seen } = await play(endless(200, {}, Buffer.alloc(1000, 'x')));
    const { error } = await drain(lines(connect(url), 'a', { maxResponseBytes: 100_000 }));
    expect(error.message).toContain('maxResponseBytes');
    await closed(seen);
  });

  test('closes the connection on break', async () => {
    const { url, seen } = await play(begin(200, {}, '1\n'));
    for await (const _ of lines(connect(url), 'a')) break;
    await closed(seen);
  });
});
