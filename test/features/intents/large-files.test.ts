import { randomBytes } from 'node:crypto';
import { openAsBlob, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { memoryStore } from 'surefetch';
import { createClient as createLiteClient } from 'surefetch/lite';
import { createOutbox } from 'surefetch/outbox';
import { upload } from 'surefetch/streams';
import { describe, expect, test } from 'vitest';
import { BASE_URL, useMockApi } from '../../support/mock-api.js';
import { connect, created, temporaryFile } from '../keys/fixtures.js';

const { answer } = useMockApi();

const GIB = 2 ** 30;

/** A file of zeros that takes no room on the disk. */
function openSparse(size: number) {
  const file = temporaryFile('disk.img');
  writeFileSync(file, '');
  truncateSync(file, size);
  return openAsBlob(file);
}

function inForm(blob: Blob) {
  const form = new FormData();
  form.append('note', 'backup');
  form.append('file', blob);
  return form;
}

function queue(body: Blob | FormData) {
  const api = connect({ store: memoryStore(), scope: 'ann', idempotency: false });
  return createOutbox(api).add('POST', 'files', { body });
}

describe.each([4 * GIB - 9, 4 * GIB, 4 * GIB + 2 ** 16, 8 * GIB - 1, 9 * GIB + 1])(
  'a file of %i bytes from openAsBlob',
  (size) => {
    test.each([
      ['a call', (body) => connect().post('files', { body })],
      ['a lite call', (body) => createLiteClient({ baseUrl: BASE_URL }).put('files/1', { body })],
      ['a form', (blob) => connect().post('files', { body: inForm(blob) })],
      ['an intent', (body) => connect({ store: memoryStore() }).post('files', { body, intent: 'backup' })],
      ['an entry', queue],
      ["an entry's form", (blob) => queue(inForm(blob))],
      ['an upload', (body) => upload(connect(), 'files', { body })],
    ])('is refused for %s, with nothing sent', async (_, send) => {
      const seen = answer(created);
      await expect(send(await openSparse(size))).rejects.toMatchObject({
        name: 'TypeError',
        message: expect.stringContaining('4 GiB or more'),
      });
      expect(seen).toEqual([]);
    });
  },
);

test('a smaller file is sent as it is, however it is sliced and joined', async () => {
  const api = connect();
  const position = fc.nat(40);
  await fc.assert(
    fc.asyncProperty(
      position,
      fc.array(fc.tuple(position, position), { maxLength: 3 }),
      async (size, slices) => {
        const seen = answer(created);
        const [file, bytes] = [temporaryFile('scan.pdf'), randomBytes(size)];
        writeFileSync(file, bytes);
        const blob = await openAsBlob(file);
        await api.post('files', {
          body: new File([...slices.map((range) => blob.slice(...range)), blob], 'a'),
        });
        const expected = Buffer.concat([...slices.map((range) => bytes.subarray(...range)), bytes]);
        expect(Buffer.from(seen[0].bytes)).toEqual(expected);
      },
    ),
    { seed: 1, numRuns: 50 },
  );
});

test('the upload of a file that is ten bytes under 4 GiB begins', async () => {
  const seen = answer(() => new Response(null, { status: 403 }));
  const size = 4 * GIB - 10;
  await expect(upload(connect(), 'files', { body: await openSparse(size) })).rejects.toMatchObject({
    status: 403,
  });
  expect(seen.map(({ headers }) => headers.get('upload-length'))).toEqual([`${size}`]);
});
