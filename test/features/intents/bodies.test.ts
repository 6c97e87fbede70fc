import { randomBytes } from 'node:crypto';
import { openAsBlob, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { NIL, v5 } from 'uuid';
import { describe, expect, test } from 'vitest';
import { digest } from '../../../src/base/ids.js';
import { failureOf } from '../../support/failure-of.js';
import { networkError, useMockApi } from '../../support/mock-api.js';
import { connect, created, keysOf, STORAGES, temporaryFile } from '../keys/fixtures.js';

const { answer } = useMockApi();

function formOf({
  note = 'Zoë\nsays "hi"',
  content = 'scan',
  name = 'a.pdf',
  type = 'application/pdf',
} = {}) {
  const form = new FormData();
  form.append('note', note);
  form.append('file', new File([content], name, { type, lastModified: Math.random() * 1e12 }));
  return form;
}

const wireOf = ({ headers, bytes }) => [headers.get('content-type'), Buffer.from(bytes).toString('base64')];

test("a form under the caller's key is the same bytes each time", async () => {
  const seen = answer(created);
  for (const body of [formOf(), formOf()]) await connect().post('receipts', { body, idempotencyKey: 'a' });
  expect(wireOf(seen[1])).toEqual(wireOf(seen[0]));
});

test('a form that is resent with the key from its error is the same bytes', async () => {
  const seen = answer(networkError, created);
  const { idempotencyKey } = await failureOf(connect().post('receipts', { body: formOf(), retry: false }));
  await connect().post('receipts', { body: formOf(), idempotencyKey });
  expect([wireOf(seen[1]), keysOf(seen)[1]]).toEqual([wireOf(seen[0]), keysOf(seen)[0]]);
});

describe.each(STORAGES)('under an intent in %s', (_, storage) => {
  /** Gives a function that uploads as a new process would. */
  function uploader() {
    const open = storage();
    return (body) => connect({ store: open() }).post('receipts', { body, intent: 'upload' });
  }

  test('a form built again is the same bytes, which a server can parse', async () => {
    const seen = answer(created);
    const upload = uploader();
    await upload(formOf());
    await upload(formOf());
    expect([wireOf(seen[1]), keysOf(seen)[1]]).toEqual([wireOf(seen[0]), keysOf(seen)[0]]);
    const parsed = await new Response(seen[1].bytes, { headers: seen[1].headers }).formData();
    expect([parsed.get('note'), await parsed.get('file').text()]).toEqual(['Zoë\r\nsays "hi"', 'scan']);
  });

  test('a form with any part changed is another request', async () => {
    const seen = answer(created);
    const upload = uploader();
    await upload(formOf());
    for (const change of [{ note: 'other' }, { content: 'scam' }, { name: 'b.pdf' }, { type: 'image/png' }]) {
      expect((await failureOf(upload(formOf(change)))).reason).toBe('conflict');
    }
    expect(seen).toHaveLength(1);
  });

  test('a large file is the same from disk and from memory, and its last byte counts', async () => {
    const seen = answer(created);
    const upload = uploader();
    const bytes = randomBytes(2 ** 20 + 1000);
    const file = temporaryFile('scan.pdf');
    writeFileSync(file, bytes);
    await upload(await openAsBlob(file));
    await upload(bytes);
    bytes[bytes.length - 1] ^= 1;
    expect((await failureOf(upload(bytes))).reason).toBe('conflict');
    expect(keysOf(seen)).toEqual(Array(2).fill(keysOf(seen)[0]));
  });

  test.each(['alone', 'in a form'])('a file that cannot be read, %s, is not sent', async (where) => {
    const seen = answer(created);
    const file = temporaryFile('scan.pdf');
    writeFileSync(file, 'scan');
    const blob = await openAsBlob(file);
    const form = new FormData();
    form.append('file', blob);
    writeFileSync(file, 'changed since');
    const error = await failureOf(uploader()(where === 'alone' ? blob : form));
    expect(error).toMatchObject({
      outcome: 'not-applied',
      message: expect.stringContaining('could not be read'),
    });
    expect(seen).toEqual([]);
  });
});

test('a digest is the stored format: uuid v5 over each MiB in turn, however the content is split', async () => {
  const MIB = 2 ** 20;
  const content = Buffer.alloc(2 * MIB + 1, 'abcdefg');
  const kinds = [(bytes) => bytes, (bytes) => `${bytes}`, (bytes) => new Blob([bytes])];
  const offset = fc.oneof(fc.constantFrom(0, MIB - 1, MIB, MIB + 1, 2 * MIB), fc.nat(content.length));
  const property = fc.asyncProperty(fc.array(offset, { maxLength: 4 }), fc.nat(2), async (offsets, first) => {
    const ends = offsets.toSorted((a, b) => a - b);
    const parts = ends.map((end, index) =>
      kinds[(first + index) % 3](content.subarray(ends[index - 1], end)),
    );
    const whole = content.subarray(0, ends.at(-1) ?? 0);
    let expected = NIL;
    for (let start = 0; start < whole.length; start += MIB)
      expected = v5(whole.subarray(start, start + MIB), expected);
    expect(await digest(parts)).toBe(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
