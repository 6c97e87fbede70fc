import { randomBytes } from 'node:crypto';
import { memoryStore } from 'surefetch';
import { createClient as createLiteClient } from 'surefetch/lite';
import { createOutbox } from 'surefetch/outbox';
import { upload } from 'surefetch/streams';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { backends } from '../../stores/backends.js';
import { cutAfter, on, refuse, startTus, stored } from '../streams/tus-server.js';
import { outboxOn } from './setup.js';

describe('in IndexedDB', () => {
  function setUp(...statuses: number[]) {
    const sent = [];
    async function fetch(request: Request) {
      sent.push({ type: request.headers.get('content-type'), text: await request.text() });
      return new Response(null, { status: statuses.shift() ?? 204 });
    }
    return { sent, ...outboxOn(backends.indexeddb()(), {}, { fetch }) };
  }

  test('a Blob stays a Blob, and is not read to be queued', async () => {
    const { outbox, sent } = setUp();
    const body = new Blob(['a photo'], { type: 'image/png' });
    const read = vi.spyOn(Blob.prototype, 'arrayBuffer');
    const id = await outbox.add('POST', 'photos', { body });
    expect(read).not.toHaveBeenCalled();
    read.mockRestore();
    const entry = await outbox.get(id);
    expect([entry.body.type, await entry.body.text()]).toEqual(['image/png', 'a photo']);
    await outbox.flush();
    expect(sent).toEqual([{ type: 'image/png', text: 'a photo' }]);
  });

  function formOf(content = 'scan') {
    const form = new FormData();
    form.append('page', new File([content], 'one "1".png', { type: 'image/png' }));
    form.append('note', 'lunch');
    form.append('page', new File(['second'], 'two.txt'));
    return form;
  }

  test.each(['UnknownError', 'DataCloneError'])(
    'where a Blob is rejected with %s, its bytes are stored',
    async (name) => {
      const { put } = IDBObjectStore.prototype;
      const spy = vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(function (value, key) {
        if (value instanceof Blob) throw new DOMException('Error preparing Blob/File data.', name);
        return put.call(this, value, key);
      });
      onTestFinished(() => spy.mockRestore());
      const { outbox, sent } = setUp();
      const photo = (text) => new Blob([text], { type: 'image/png' });
      await outbox.add('POST', 'photos', { body: photo('first'), lane: 'a' });
      await outbox.update(await outbox.add('POST', 'photos', { body: 'text', lane: 'a' }), {
        body: photo('second'),
      });
      await outbox.add('POST', 'receipts', { body: formOf(), lane: 'a' });
      await outbox.flush();

      expect(sent).toEqual([
        { type: 'image/png', text: 'first' },
        { type: 'image/png', text: 'second' },
        {
          type: expect.stringContaining('multipart/form-data'),
          text: expect.stringMatching(/scan.*lunch.*second/s),
        },
      ]);
    },
  );

  test('a form comes back with its files, is known if it is added again, and is the same bytes each time', async () => {
    const { outbox, sent } = setUp(503);
    const add = (body) => outbox.add('POST', 'receipts', { id: 'a', body });
    await add(formOf());
    await add(formOf());
    await expect(add(formOf('SCAN'))).rejects.toMatchObject({ reason: 'conflict' });
    const { body } = await outbox.get('a');
    const pages = await Promise.all(
      body.getAll('page').map(async (file) => [file.name, file.type, await file.text()]),
    );
    expect([body.get('note'), ...pages]).toEqual([
      'lunch',
      ['one "1".png', 'image/png', 'scan'],
      ['two.txt', '', 'second'],
    ]);

    for (const _flush of [1, 2]) await outbox.flush({ now: true });
    expect(sent[1]).toEqual(sent[0]);
    const received = await new Response(sent[0].text, {
      headers: { 'content-type': sent[0].type },
    }).formData();
    expect(await Promise.all(received.getAll('page').map((file) => file.text()))).toEqual(['scan', 'second']);
  });

  test('a form can be replaced by other content', async () => {
    const { outbox, sent } = setUp();
    await outbox.update(await outbox.add('POST', 'receipts', { body: formOf() }), { json: 1 });
    await outbox.flush();
    expect(sent).toEqual([{ type: 'application/json', text: '1' }]);
  });
});

describe.each(Object.entries(backends))('a resumable entry on %s', (_name, backend) => {
  const video = randomBytes(100_000);
  const entry = {
    body: new Blob([video]),
    resumable: { metadata: { filename: 'a.mp4' } },
    context: { row: 7 },
  };

  test('goes on from the server’s offset in another outbox, and gives its URL', async () => {
    const open = backend();
    const tus = await startTus(on('PATCH', cutAfter(60_000)));
    const progress = [];
    const client = { baseUrl: tus.url, onUploadProgress: (event) => progress.push(event) };
    const first = outboxOn(open(), { upload }, client).outbox;
    await first.add('POST', 'files', entry);
    expect((await first.flush()).pending).toBe(1);

    const { outbox, delivered } = outboxOn(open(), { upload }, client);
    await outbox.flush({ now: true });
    expect(stored(delivered[0].data.url).equals(video)).toBe(true);
    expect(tus.seen.map(({ method, size }) => `${method} ${size}`)).toEqual([
      'POST 0',
      'PATCH 100000',
      'HEAD 0',
      'PATCH 40000',
    ]);
    expect(tus.seen[0].headers['upload-metadata']).toBe(`filename ${btoa('a.mp4')}`);
    expect(progress.at(-1)).toEqual({ loaded: 100_000, total: 100_000, context: { row: 7 } });
  });

  test('is parked by a refusal, and starts anew with another body', async () => {
    const tus = await startTus(on('PATCH', refuse(403)));
    const { outbox, parked, delivered } = outboxOn(backend()(), { upload }, { baseUrl: tus.url });
    const id = await outbox.add('POST', 'files', entry);
    await outbox.flush();
    expect(parked).toMatchObject([{ reason: 'rejected', outcome: 'not-applied' }]);
    await outbox.retry(id, { body: new Blob(['short']) });
    await outbox.flush();
    expect(stored(delivered[0].data.url).toString()).toBe('short');
  });
});

test('a resumable entry stops between requests once canSend says no, on a lite client too', async () => {
  const tus = await startTus();
  const api = createLiteClient({ baseUrl: tus.url, store: memoryStore(), scope: 'acme' });
  const outbox = createOutbox(api, { upload, canSend: () => tus.seen.length === 0 });
  await outbox.add('POST', 'files', { body: Uint8Array.of(1), resumable: {} });
  await outbox.flush();
  expect(tus.seen.map(({ method }) => method)).toEqual(['POST']);
  expect(await outbox.list()).toMatchObject([{ state: 'pending', outcome: 'not-applied' }]);
});
