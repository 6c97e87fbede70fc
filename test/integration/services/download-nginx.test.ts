import { randomBytes } from 'node:crypto';
import { renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { RequestError } from 'surefetch';
import { download } from 'surefetch/streams';
import { describe, expect, test } from 'vitest';
import { CLIENTS, drain } from '../../features/streams/support.js';
import { answer, play } from '../../http/transports/servers.js';
import { startCuttingRelay, startNginx } from './nginx.js';

const textOf = (bytes: number) => Buffer.from(randomBytes(bytes / 2).toString('hex'));
const FILE = textOf(3_000_000);
const GZIP = 'gzip on; gzip_types *;';

function publish(root: string, bytes: Buffer, year = 2020, name = 'file.txt') {
  const draft = join(root, 'draft');
  writeFileSync(draft, bytes);
  utimesSync(draft, new Date(year, 0), new Date(year, 0));
  renameSync(draft, join(root, name));
}

describe.each(CLIENTS)('through a relay that cuts every connection, on $name', ({ connect }) => {
  async function setUp(directives: string, onCut?: (root: string) => void) {
    const { port, root } = await startNginx(directives);
    publish(root, FILE);
    return { root, relay: await startCuttingRelay(port, 200_000, () => onCut?.(root)) };
  }

  async function fetchFile(url: string, options = {}) {
    const { items, error } = await drain(await download(connect(url), 'file.txt', options));
    return { got: Buffer.concat(items), error };
  }

  test.each([
    ['its defaults', ''],
    ['gzip on', GZIP],
    ['no ETag', 'etag off;'],
    ['a weak ETag', 'etag off; add_header ETag \'W/"1"\';'],
  ])('a file from nginx with %s arrives byte for byte', async (_, directives) => {
    const { relay } = await setUp(directives);
    const { got, error } = await fetchFile(relay.url);
    expect([error, got.equals(FILE)]).toEqual([undefined, true]);
    expect(relay.cuts).toBeGreaterThanOrEqual(15);
  });

  test('a file behind a redirect to another origin arrives byte for byte, with no credentials sent there', async () => {
    const { relay } = await setUp(GZIP);
    let signature = 0;
    const front = await play((response) =>
      answer(302, { location: `${relay.url}/file.txt?s=${signature++}` })(response),
    );
    const { got, error } = await fetchFile(front.url, { auth: () => 'Bearer secret' });
    expect([error, got.equals(FILE)]).toEqual([undefined, true]);
    expect(relay.sent).toMatch(/^if-range: "/im);
    expect(relay.sent).not.toContain('secret');
  });

  test.each([
    ['changes', '', (root: string) => publish(root, textOf(FILE.length), 2021), 'has changed'],
    [
      'has a weak ETag alone',
      'etag off; add_header ETag \'W/"1"\'; add_header Last-Modified "";',
      undefined,
      'no strong ETag',
    ],
    ['is served with no ranges', 'max_ranges 0;', undefined, 'failed on the network'],
    ['is served compressed, whatever was asked', 'gzip_static always;', undefined, 'failed on the network'],
  ])('a file that %s gives its start and an error', async (_, directives, onCut, why) => {
    const { root, relay } = await setUp(directives, onCut);
    publish(root, gzipSync(FILE), 2020, 'file.txt.gz');
    const { got, error } = await fetchFile(relay.url);
    expect(error).toBeInstanceOf(RequestError);
    expect(error.message).toContain(why);
    expect(got.equals(FILE.subarray(0, got.length))).toBe(true);
  });
});
