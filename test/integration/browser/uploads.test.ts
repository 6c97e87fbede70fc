import { createHash, randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { appendFile, mkdtemp, readdir, rm } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { FileStore } from '@tus/file-store';
import { EVENTS, Server } from '@tus/server';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { browserName, newLastingProfile, useBrowser } from './browser.js';
import { bundle, site } from './stage.js';

const MB = 1_000_000;
const newProfile = useBrowser();
const script = bundle('uploads-page.js');
const soon = <T>(read: () => T) => expect.poll(read, { timeout: 120_000 });

async function setStage(listener: RequestListener, openProfile = newProfile) {
  const { url, server } = await serve(site(script, { listener }));
  const profile = await openProfile();
  const folder = await mkdtemp(join(tmpdir(), 'surefetch-uploads-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return {
    server,
    folder,
    async openTab(options = {}) {
      const tab = await profile.newPage();
      await tab.goto(`${url}/?`);
      await tab.evaluate((options) => void Object.assign(window, { outbox: openOutbox(options) }), options);
      return tab;
    },
    /** Writes a file of random bytes, picks it as a user would, and gives its digest. */
    async pick(tab: Page, name: string, megabytes: number) {
      const path = join(folder, name);
      for (let written = 0; written < megabytes; written++) await appendFile(path, randomBytes(MB));
      await tab.locator('input').setInputFiles(path);
      return sha256(createReadStream(path));
    },
  };
}

async function sha256(chunks: AsyncIterable<Buffer> | Buffer[]) {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** Samples a Chromium tab's heap, with its ArrayBuffers. The result stops that, and gives the most it grew by. */
async function watchHeap(tab: Page) {
  const session = await tab.context().newCDPSession(tab);
  async function measure() {
    const { usedSize, backingStorageSize } = await session.send('Runtime.getHeapUsage');
    return usedSize + backingStorageSize;
  }
  await session.send('HeapProfiler.collectGarbage');
  const before = await measure();
  const samples: Promise<number>[] = [];
  const timer = setInterval(() => samples.push(measure()), 20);
  onTestFinished(() => clearInterval(timer));
  return async () => {
    clearInterval(timer);
    return Math.max(await measure(), ...(await Promise.all(samples))) - before;
  };
}

test('a File of 200 MB reaches a tus server through a cut every 4 MB and a closed tab, in flat memory', async () => {
  const stage = await setStage((request, response) => tus.handle(request, response), newLastingProfile);
  const directory = join(stage.folder, 'received');
  const datastore = new FileStore({ directory });
  const tus = new Server({ path: '/files', datastore, postReceiveInterval: 1 });
  const cuts = [0];
  tus.on(EVENTS.POST_RECEIVE, (_, { offset }) => {
    if (offset < cuts.at(-1) + 4 * MB) return;
    cuts.push(offset);
    stage.server.closeAllConnections();
  });
  const options = { showsProgress: true, retry: { baseDelay: 10 } };
  const watch = browserName === 'chromium' ? watchHeap : () => undefined;

  const first = await stage.openTab(options);
  const digest = await stage.pick(first, 'survey.mp4', 200);
  const firstGrowth = await watch(first);
  await first.evaluate(async () => {
    const [body] = picker.files;
    const resumable = { metadata: { filename: body.name } };
    await outbox.add('POST', 'files', { id: 'video', body, resumable, context: { entry: 'video' } });
    outbox.start();
  });
  await soon(() => cuts.at(-1)).toBeGreaterThan(80 * MB);
  const growths = [await firstGrowth?.()];
  const before = await first.evaluate(() => progress);
  await first.close();

  const second = await stage.openTab(options);
  const secondGrowth = await watch(second);
  await second.evaluate(() => outbox.start());
  await soon(() => second.evaluate(() => outbox.stats())).toMatchObject({ pending: 0, parked: 0 });
  growths.push(await secondGrowth?.());
  const after = await second.evaluate(() => progress);

  const [{ id, data }] = await second.evaluate(() => delivered);
  const name = basename(data.url);
  expect(id).toBe('video');
  expect(await readdir(directory)).toEqual([name, `${name}.json`]);
  expect(await sha256(createReadStream(join(directory, name)))).toBe(digest);
  expect((await datastore.getUpload(name)).metadata).toEqual({ filename: 'survey.mp4' });
  expect(cuts.length).toBeGreaterThan(30);

  for (const events of [before, after]) {
    const loaded = events.map((event) => event.loaded);
    expect(loaded).toEqual([...new Set(loaded)].sort((a, b) => a - b));
    expect(events).toEqual(
      loaded.map((loaded) => ({ loaded, total: 200 * MB, context: { entry: 'video' } })),
    );
  }
  expect(before[0].loaded).toBeLessThan(20 * MB);
  expect(after[0].loaded).toBeGreaterThan(40 * MB);
  expect(after.at(-1).loaded).toBe(200 * MB);
  if (browserName === 'chromium') expect(Math.max(...growths)).toBeLessThan(20 * MB);
}, 300_000);

test('a photo of 4 MB is delivered over 100 kB/s in one request, with the default timeout', async () => {
  async function* slowly(chunks: AsyncIterable<Buffer>) {
    let dueAt = Date.now();
    for await (const chunk of chunks) {
      dueAt += chunk.length / 100;
      await sleep(Math.max(0, dueAt - Date.now()));
      yield chunk;
    }
  }
  const types: unknown[] = [];
  const stage = await setStage(async (request, response) => {
    types.push(request.headers['content-type']);
    const digest = await sha256(slowly(request)).catch(() => 'cut short');
    response.writeHead(201, { 'content-type': 'application/json' }).end(JSON.stringify({ digest }));
  });
  const tab = await stage.openTab();
  const digest = await stage.pick(tab, 'crack.jpg', 4);

  await tab.evaluate(() => outbox.add('POST', 'photos', { id: 'photo', body: picker.files[0] }));
  expect(await tab.evaluate(() => outbox.flush())).toEqual({ delivered: 1, pending: 0, parked: 0 });
  expect(await tab.evaluate(() => delivered)).toEqual([{ id: 'photo', data: { digest } }]);
  expect(types).toEqual(['image/jpeg']);
});

/** A stage whose server keeps the requests that it gets. */
async function setRecordingStage(openProfile = newProfile) {
  const received: Response[] = [];
  const stage = await setStage(async (request, response) => {
    const headers = request.headers as Record<string, string>;
    received.push(new Response(await buffer(request), { headers }));
    response.writeHead(204).end();
  }, openProfile);
  return { ...stage, received };
}

test("another tab gets a Blob, a File and a form's files with their types and names, as does the server", async () => {
  const { openTab, received } = await setRecordingStage();
  const tab = await openTab();
  await tab.evaluate(async () => {
    const form = new FormData();
    form.append('photos', new File(['north'], 'Brücke 1.jpg', { type: 'image/jpeg' }));
    form.append('notes', 'Rust at both ends');
    form.append('photos', new File([], 'empty.png', { type: 'image/png' }));
    const bodies = {
      blob: new Blob(['a,b'], { type: 'text/csv' }),
      file: new File(['%PDF'], 'plan.pdf', { type: 'application/pdf' }),
      form,
    };
    for (const [id, body] of Object.entries(bodies)) await outbox.add('POST', id, { id, body, lane: 'all' });
  });
  await tab.close();

  const next = await openTab();
  const stored = await next.evaluate(async () => {
    const show = async (it) =>
      it instanceof Blob ? { name: it.name, type: it.type, text: await it.text() } : it;
    const bodyOf = async (id) => (await outbox.get(id)).body;
    const fields = [...(await bodyOf('form'))].map(async ([name, value]) => [name, await show(value)]);
    return {
      blob: await show(await bodyOf('blob')),
      file: await show(await bodyOf('file')),
      form: await Promise.all(fields),
    };
  });
  expect(stored).toEqual({
    blob: { type: 'text/csv', text: 'a,b' },
    file: { name: 'plan.pdf', type: 'application/pdf', text: '%PDF' },
    form: [
      ['photos', { name: 'Brücke 1.jpg', type: 'image/jpeg', text: 'north' }],
      ['notes', 'Rust at both ends'],
      ['photos', { name: 'empty.png', type: 'image/png', text: '' }],
    ],
  });

  expect(await next.evaluate(() => outbox.flush())).toMatchObject({ delivered: 3 });
  const show = async (it) =>
    it instanceof Blob ? { name: it.name, type: it.type, text: await it.text() } : it;
  const [blob, file, form] = received;
  expect(await show(await blob.blob())).toEqual(stored.blob);
  expect(await show(await file.blob())).toEqual({ ...stored.file, name: undefined });
  const fields = [...(await form.formData())].map(async ([name, value]) => [name, await show(value)]);
  expect(await Promise.all(fields)).toEqual(stored.form);
});

/** Queues a picked file, alone and second in a form, and then deletes it from the disk. */
async function queueAndDelete({ openTab, pick, folder }: Awaited<ReturnType<typeof setStage>>) {
  const tab = await openTab();
  const digest = await pick(tab, 'crack.jpg', 2);
  await tab.evaluate(async () => {
    const form = new FormData();
    form.set('sketch', new File([new Uint8Array(5_000_000)], 'sketch.png'));
    form.set('photo', picker.files[0]);
    for (const body of [picker.files[0], form]) await outbox.add('POST', 'photos', { body });
  });
  await rm(join(folder, 'crack.jpg'));
  return { tab, digest };
}

test('a queued file still goes once the user has deleted it from the disk', async () => {
  const stage = await setRecordingStage(newLastingProfile);
  const { tab, digest } = await queueAndDelete(stage);

  expect(await tab.evaluate(() => outbox.flush())).toEqual({ delivered: 2, pending: 0, parked: 0 });
  for (const request of stage.received) {
    const isForm = request.headers.get('content-type') !== 'image/jpeg';
    const photo = isForm ? ((await request.formData()).get('photo') as Blob) : request;
    expect(await sha256([Buffer.from(await photo.arrayBuffer())])).toBe(digest);
  }
});

test.runIf(browserName === 'chromium')(
  'a private window has no copy of such a file, and parks it unsent',
  async () => {
    const stage = await setRecordingStage();
    const { tab } = await queueAndDelete(stage);

    expect(await tab.evaluate(() => outbox.flush())).toEqual({ delivered: 0, pending: 0, parked: 2 });
    expect(await tab.evaluate(() => outbox.list())).toMatchObject(
      Array(2).fill({ reason: 'unreadable', outcome: 'not-applied' }),
    );
    expect(stage.received).toEqual([]);
  },
);
