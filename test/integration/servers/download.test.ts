import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import express from 'express';
import { createClient } from 'surefetch';
import { download } from 'surefetch/streams';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../support/socket-server.js';

const FILE = randomBytes(1e6);

/** Serves a file by `express.static`. The first answer is cut after its first write, and then `onCut` runs. */
async function serveFile(onCut?: (publish: (bytes: Buffer, date: string) => void) => void) {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-static-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  function publish(bytes: Buffer, date: string) {
    writeFileSync(join(folder, 'file'), bytes);
    utimesSync(join(folder, 'file'), new Date(date), new Date(date));
  }
  publish(FILE, '2024-01-01');

  const responses: { statusCode: number; getHeader(name: string): unknown }[] = [];
  const app = express().use((_, response, next) => {
    if (responses.push(response) === 1) {
      const write = response.write.bind(response);
      response.write = (chunk: Buffer) => {
        response.write = () => false;
        write(chunk, () => response.socket.end(() => onCut?.(publish)));
        return false;
      };
      response.end = () => response;
    }
    next();
  }, express.static(folder));
  const api = createClient({ baseUrl: (await serve(app)).url });
  return { read: async () => buffer(await download(api, 'file')), responses };
}

test('resumes from express.static, whose ETag is weak', async () => {
  const { read, responses } = await serveFile();
  expect((await read()).equals(FILE)).toBe(true);
  expect(responses[0].getHeader('etag')).toMatch(/^W\//);
  expect(responses.map(({ statusCode }) => statusCode)).toEqual([200, 206]);
});

test.each(['2025-01-01', '2023-01-01'])('joins nothing of a file of the same size from %s', async (date) => {
  const { read } = await serveFile((publish) => publish(randomBytes(FILE.length), date));
  await expect(read()).rejects.toThrow('the file has changed');
});
