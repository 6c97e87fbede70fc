import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildRelease } from '../../support/release.js';
import { serve } from '../../support/socket-server.js';
import { useBrowser } from './browser.js';
import { bundle, site } from './stage.js';

// A tab that was opened before a deploy runs release 0.2.0, on the same database as the tabs opened since.

const newProfile = useBrowser();
const scripts = { current: bundle('release-page.js'), old: '' };
let release: Awaited<ReturnType<typeof buildRelease>>;

beforeAll(async () => {
  release = await buildRelease();
  const page = join(release.folder, 'page.js');
  await copyFile(new URL('release-page.js', import.meta.url), page);
  scripts.old = bundle(page);
});
afterAll(() => release?.remove());

async function setStage() {
  const received: { path: string; key: unknown; type: unknown; text: string }[] = [];
  let deployed = '';
  const stage = {
    received,
    /** While it is set, a request arrives and gets no answer. */
    stalls: false,
    async openTab(version: keyof typeof scripts) {
      deployed = scripts[version];
      const tab = await profile.newPage();
      await tab.goto(`${url}/?`);
      return tab;
    },
  };
  async function listener(request, response) {
    const { 'idempotency-key': key, 'content-type': type } = request.headers;
    received.push({ path: request.url, key, type, text: `${await buffer(request)}` });
    if (!stage.stalls) response.writeHead(204).end();
  }
  const { url } = await serve((request, response) => site(deployed, { listener })(request, response));
  const profile = await newProfile();
  return stage;
}

const flush = (tab) => tab.evaluate(() => outbox.flush({ now: true }));
const list = (tab) => tab.evaluate(() => outbox.list());
const retryAll = (tab) =>
  tab.evaluate(async () => {
    for (const { id } of await outbox.list()) await outbox.retry(id);
  });

const JSON_SENT = { path: '/json', type: 'application/json', text: '{"site":"Brücke"}' };
const FILE_SENT = { path: '/file', type: 'image/jpeg', text: 'a photo' };
const FORM_SENT = {
  path: '/form',
  type: expect.stringContaining('multipart/form-data; boundary='),
  text: expect.stringContaining('filename="crack.jpg"\r\nContent-Type: image/jpeg\r\n\r\na photo\r\n'),
};

test('what 0.2.0 has queued is sent whole, in order and under its keys', async () => {
  const { openTab, received } = await setStage();
  const old = await openTab('old');
  const keys = await old.evaluate(async () => {
    const keys = [];
    for (const id of ['json', 'file', 'form']) {
      await queue(id, { lane: 'all', meta: { id } });
      keys.push((await outbox.get(id)).idempotencyKey);
    }
    return keys;
  });

  const tab = await openTab('current');
  expect((await list(tab)).map(({ meta }) => meta.id)).toEqual(['json', 'file', 'form']);
  expect(await flush(tab)).toEqual({ delivered: 3, pending: 0, parked: 0 });
  expect(received).toEqual(
    [JSON_SENT, FILE_SENT, FORM_SENT].map((sent, n) => ({ ...sent, key: expect.stringContaining(keys[n]) })),
  );
});

test('0.2.0 sends the JSON of a later tab and parks its files, which that tab then sends once', async () => {
  const { openTab, received } = await setStage();
  const [old, tab] = [await openTab('old'), await openTab('current')];
  for (const id of ['json', 'file', 'form']) await tab.evaluate((id) => queue(id), id);

  expect(await flush(old)).toEqual({ delivered: 1, pending: 0, parked: 2 });
  await expect(retryAll(old)).rejects.toThrow('later release');
  expect(received).toMatchObject([JSON_SENT]);
  expect(await list(tab)).toMatchObject(Array(2).fill({ reason: 'unreadable', outcome: 'not-applied' }));

  await retryAll(tab);
  expect(await flush(tab)).toEqual({ delivered: 2, pending: 0, parked: 0 });
  expect(received.sort((a, b) => a.path.localeCompare(b.path))).toMatchObject([
    FILE_SENT,
    FORM_SENT,
    JSON_SENT,
  ]);
});

test('a file that 0.2.0 takes over from a tab that closed in mid-send keeps its doubt and its key', async () => {
  const stage = await setStage();
  const [old, closing] = [await stage.openTab('old'), await stage.openTab('current')];
  stage.stalls = true;
  await closing.evaluate(() => queue('file').then(() => outbox.start()));
  await expect.poll(() => stage.received, { timeout: 30_000 }).toHaveLength(1);
  await closing.close();
  stage.stalls = false;
  await expect.poll(() => flush(old), { timeout: 30_000 }).toEqual({ delivered: 0, pending: 0, parked: 1 });

  const tab = await stage.openTab('current');
  expect(await list(tab)).toMatchObject([{ reason: 'unreadable', outcome: 'unknown' }]);
  await retryAll(tab);
  expect(await flush(tab)).toMatchObject({ delivered: 1 });
  expect(stage.received).toEqual(Array(2).fill({ ...FILE_SENT, key: stage.received[0].key }));
});
