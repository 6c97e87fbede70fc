import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { useBrowser } from '../browser.js';
import { useServer } from './server.js';
import {
  create,
  edit,
  expectRow,
  expectSignedOut,
  expectVersions,
  fill,
  follow,
  historyOf,
  open,
  openTab,
  photo,
  press,
  rowsOf,
  save,
  setNetwork,
  signIn,
  signOutAnyway,
  soon,
  useFaults,
} from './user.js';

const newProfile = useBrowser();
const startServer = useServer();

const PHOTO = 'north-team adds image/jpeg of 300000 bytes: 201';
const edits = (fields: object, status = 200) => `north-team edits ${JSON.stringify(fields)}: ${status}`;

/** North-team is signed in, and has "Depot roof" among its six reports. */
async function setStage() {
  const [server, profile] = await Promise.all([startServer(), newProfile()]);
  const tab = await openTab(profile, server.url);
  await signIn(tab);
  return { server, profile, tab, newTab: () => openTab(profile, server.url) };
}

describe('offline', () => {
  test('two tabs write a report as one write, and see it go from waiting to saved with no download', async () => {
    const { server, profile, tab, newTab } = await setStage();
    const other = await newTab();
    const tabs = [tab, other];
    await soon(() => rowsOf(other)).toHaveLength(6);
    await profile.setOffline(true);
    server.blocks = 'reads';

    await create(tab, { site: 'Bridge', notes: 'new', photos: [photo()] });
    await open(other, 'Bridge');
    await edit(other, { notes: 'second' });
    for (const each of tabs) await expectRow(each, 'Bridge | second | Waiting');
    expect(server.writes).toEqual([]);

    await profile.setOffline(false);
    for (const each of tabs) {
      await expectRow(each, 'Bridge | second | Saved');
      expect(await historyOf(each, 'Bridge')).toEqual([
        'Bridge | new | Waiting',
        'Bridge | second | Waiting',
        'Bridge | second | Saved',
      ]);
      expect(await rowsOf(each)).toHaveLength(7);
    }
    expect(server.writes).toEqual(['north-team creates Bridge: 201', PHOTO]);
    expect(server.find('Bridge').notes).toBe('second');
  });

  test('the app loads with no server, with its reports, photos and unsent edits, and its cache is plain data', async () => {
    const { server, tab, newTab } = await setStage();
    await tab.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
    await open(tab, 'Depot roof');
    await server.stop();
    await edit(tab, { notes: 'first', photos: [photo()] });
    await tab.close();

    const next = await newTab();
    await next.getByText('You are offline').waitFor();
    await expectRow(next, 'Depot roof | first | Waiting');
    expect(await rowsOf(next)).toHaveLength(6);
    await open(next, 'Depot roof');
    await next.getByRole('img', { name: 'Photo 1 of Depot roof' }).waitFor();

    await server.restart();
    await press(next, 'Refresh');
    await expectRow(next, 'Depot roof | first | Saved');
    await next.getByText('You are offline').waitFor({ state: 'detached' });
    expect(server.writes).toEqual([edits({ notes: 'first' }), PHOTO]);
    await soon(() => cloneQueryCache(next)).toEqual(['account', 'connection', 'download', 'photo', 'rows']);
  });

  test('edits of different fields that two tabs save at once are all in the one write', async () => {
    const { server, profile, tab, newTab } = await setStage();
    const other = await newTab();
    for (const each of [tab, other]) await open(each, 'Depot roof');
    await profile.setOffline(true);
    await edit(tab, { notes: 'first' });
    for (const each of [tab, other]) await follow(each, 'Edit');
    await fill(tab, { notes: 'second' });
    await fill(other, { site: 'Quay' });
    await Promise.all(
      [tab, other].map((each) => each.locator('form').evaluate((form) => form.requestSubmit())),
    );
    await expectRow(tab, 'Quay | second | Waiting');
    await profile.setOffline(false);

    for (const each of [tab, other]) await expectRow(each, 'Quay | second | Saved');
    expect(server.writes).toEqual([edits({ notes: 'second', site: 'Quay' })]);
  });
});

/** Clones the data of every query, as a persister would, and returns the queries' names. */
function cloneQueryCache(tab: Page) {
  return tab.evaluate(() => {
    const container = document.getElementById('app');
    let fiber =
      container[Object.keys(container).find((key) => key.startsWith('__reactContainer'))].stateNode.current;
    while (!fiber.memoizedProps?.client) fiber = fiber.child;
    const queries = fiber.memoizedProps.client
      .getQueryCache()
      .findAll({ predicate: ({ state }) => state.data });
    return queries
      .map(({ queryKey, state }) => structuredClone(state.data) && (queryKey[1] ?? queryKey[0]))
      .sort();
  });
}

describe('on a bad network', () => {
  test('each write is applied once, through a lost response, a 503 and a double click', async () => {
    const { server, tab } = await setStage();
    await setNetwork(tab, 'Unreliable');
    await follow(tab, 'New report');
    await fill(tab, { site: 'Bridge', notes: 'new', photos: [photo()] });
    await tab
      .getByRole('button', { name: 'Save report' })
      .evaluate((button) => [button.click(), button.click()]);

    await expectRow(tab, 'Bridge | new | Saved');
    await soon(() => server.requests.filter((request) => request.startsWith('POST /api/'))).toHaveLength(6);
    expect(server.writes).toEqual(['north-team creates Bridge: 201', PHOTO]);
  });

  test('an edit that is too late to join a write follows it, and builds on it, after a closed tab too', async () => {
    const { server, tab, newTab } = await setStage();
    const sent = server.holdResponse('PATCH');
    await open(tab, 'Depot roof');
    await edit(tab, { notes: 'first' });
    const release = await sent;
    await edit(tab, { notes: 'second' });
    await tab.close();
    release();

    await expectRow(await newTab(), 'Depot roof | second | Saved');
    expect(server.writes).toEqual([edits({ notes: 'first' }), edits({ notes: 'second' })]);
  });

  test('a download that began before a delivery does not undo it', async () => {
    const { server, tab } = await setStage();
    const listed = server.holdResponse('GET');
    await press(tab, 'Refresh');
    const release = await listed;
    await open(tab, 'Depot roof');
    await edit(tab, { notes: 'first' });
    await expectRow(tab, 'Depot roof | first | Saved');
    release();
    await tab.locator('[aria-label=Refresh][data-busy=false]').waitFor();

    expect((await historyOf(tab, 'Depot roof')).at(-1)).toBe('Depot roof | first | Saved');
  });
});

describe('a conflict', () => {
  /** Two edits of "Depot roof" with a photo between them. The first has met an edit from another device. */
  async function meetConflict() {
    const stage = await setStage();
    const { server, tab } = stage;
    await server.editElsewhere('Depot roof', { notes: 'checked' });
    const sent = server.holdResponse('PATCH');
    await open(tab, 'Depot roof');
    await edit(tab, { notes: 'first', photos: [photo()] });
    const release = await sent;
    await edit(tab, { notes: 'second' });
    release();
    await expectRow(tab, 'Depot roof | second | Needs attention');
    await expectVersions(tab, 'second', 'checked');
    expect(server.writes).toEqual([edits({ notes: 'first' }, 412)]);
    return stage;
  }

  test('outlives its tab, "Keep mine" writes over no unseen version, and later writes follow', async () => {
    const { server, tab, newTab } = await meetConflict();
    await tab.close();
    const next = await newTab();
    await open(next, 'Depot roof');
    await expectVersions(next, 'second', 'checked');
    await next.locator('[aria-label=Refresh][data-busy=false]').waitFor();
    await server.editElsewhere('Depot roof', { notes: 'checked again', condition: 'worn' });
    await press(next, 'Keep mine');
    await expectVersions(next, 'second', 'checked again');
    await press(next, 'Keep mine');

    await expectRow(next, 'Depot roof | second | Saved');
    expect(server.writes.slice(1)).toEqual([
      edits({ notes: 'first' }, 412),
      edits({ notes: 'first' }),
      PHOTO,
      edits({ notes: 'second' }),
    ]);
    expect(server.find('Depot roof')).toMatchObject({ notes: 'second', condition: 'worn' });
  });

  test('"Keep theirs" drops the edits and sends the photo, and only an edit that has seen theirs is saved', async () => {
    const { server, tab, newTab } = await meetConflict();
    await press(tab, 'Keep theirs');
    await expectRow(tab, 'Depot roof | checked | Saved');
    expect(server.writes.slice(1)).toEqual([PHOTO]);

    // The newer version arrives with a photo's response, while a form is open on the older one.
    const other = await newTab();
    await open(other, 'Depot roof');
    await follow(tab, 'Edit');
    await server.editElsewhere('Depot roof', { notes: 'checked again' });
    await other.getByLabel('Add photos').setInputFiles(photo());
    await expectRow(tab, 'Depot roof | checked again | Saved');
    await fill(tab, { notes: 'third' });
    await save(tab);
    await expectVersions(other, 'third', 'checked again');
    await press(other, 'Keep theirs');

    await edit(tab, { notes: 'fourth' });
    await expectRow(tab, 'Depot roof | fourth | Saved');
    expect(server.writes.slice(2)).toEqual([
      PHOTO,
      edits({ notes: 'third' }, 412),
      edits({ notes: 'fourth' }),
    ]);
  });
});

describe('a rejection', () => {
  test('a rejected report is sent again as corrected, and an edit behind it does not undo that', async () => {
    const { server, tab } = await setStage();
    const sent = server.holdResponse('POST');
    await create(tab, { site: 'Bridge', condition: 'Unsafe', photos: [photo()] });
    const release = await sent;
    await edit(tab, { site: 'Old bridge', notes: ' ' });
    release();

    await follow(tab, 'Correct it');
    const notes = tab.locator('textarea[aria-invalid=true]');
    const description = tab.locator(`[id="${await notes.getAttribute('aria-describedby')}"]`);
    expect(await description.textContent()).toBe('Say what makes this site unsafe.');
    await fill(tab, { notes: 'A cable has snapped.' });
    await save(tab);

    await expectRow(tab, 'Old bridge | A cable has snapped. | Saved');
    expect(server.writes).toEqual([
      'north-team creates Bridge: 422',
      'north-team creates Old bridge: 201',
      PHOTO,
    ]);
  });

  test('a rejected edit can be corrected, and a rejected photo or report can be discarded', async () => {
    const { server, tab } = await setStage();
    await open(tab, 'Depot roof');
    await edit(tab, { site: 'x'.repeat(81), photos: [photo(10, 'image/gif'), photo()] });
    await follow(tab, 'Correct it');
    await fill(tab, { site: 'Depot' });
    await save(tab);
    await tab.getByText('A photo must be a JPEG, PNG or WebP file.').waitFor();
    await press(tab, 'Discard photo');
    await expectRow(tab, 'Depot | Gutters are clear. | Saved');

    await create(tab, { site: 'Bridge', condition: 'Unsafe', photos: [photo()] });
    await press(tab, 'Discard report');
    await tab.getByText('All changes saved').waitFor();
    expect(await rowsOf(tab)).toHaveLength(6);
    expect(server.writes.slice(1)).toEqual([
      edits({ site: 'Depot' }),
      'north-team adds image/gif of 10 bytes: 415',
      PHOTO,
      'north-team creates Bridge: 422',
    ]);
  });

  test('a write that was rejected after its response was lost can be sent again, and is applied once', async () => {
    const { server, tab } = await setStage();
    const sent = server.holdResponse('POST');
    await create(tab, { site: 'Bridge', notes: 'new' });
    await sent;
    server.blocks = 'writes';
    server.dropConnections();
    await tab.getByText('Blocked by a firewall.').waitFor();
    server.blocks = 'nothing';
    await press(tab, 'Send again');

    await expectRow(tab, 'Bridge | new | Saved');
    expect(server.writes).toEqual(['north-team creates Bridge: 201']);
  });
});

describe('accounts', () => {
  test("the next account neither sees nor sends a user's writes, which go once that user is back", async () => {
    const { server, profile, tab, newTab } = await setStage();
    const forgotten = await newTab();
    await open(forgotten, 'Depot roof');
    await profile.setOffline(true);
    await create(tab, { site: 'Bridge', notes: 'new' });
    await signOutAnyway(tab);
    await expectSignedOut(forgotten);
    await profile.setOffline(false);
    await soon(() => tab.evaluate(() => fetch('/api/session').then((response) => response.json()))).toEqual({
      account: null,
    });

    await signIn(tab, 'south-team');
    await create(tab, { site: 'Wall', notes: 'new' });
    for (const each of [tab, forgotten]) {
      await expectRow(each, 'Wall | new | Saved');
      expect(await rowsOf(each)).toHaveLength(3);
    }
    expect(server.writes).toEqual(['south-team creates Wall: 201']);

    await press(tab, 'Sign out');
    await signIn(tab);
    await expectRow(forgotten, 'Bridge | new | Saved');
    expect(server.writes).toEqual(['south-team creates Wall: 201', 'north-team creates Bridge: 201']);
  });

  test('when the server ends the session, the app says so, and writes wait for the next sign-in', async () => {
    const { server, tab } = await setStage();
    await useFaults(tab, () => press(tab, 'End my session'));
    await create(tab, { site: 'Bridge', notes: 'new' });
    await soon(() => server.writes).toContain('north-team creates Bridge: 401');
    await expectRow(tab, 'Bridge | new | Waiting');

    await press(tab, 'Sign in again');
    await signIn(tab);
    await expectRow(tab, 'Bridge | new | Saved');
    expect(server.writes.filter((write) => !write.endsWith('401'))).toEqual([
      'north-team creates Bridge: 201',
    ]);
  });

  test('signing out with nothing unsent erases the photos, which are downloaded again when they are shown', async () => {
    const { server, tab } = await setStage();
    const downloads = () => server.requests.filter((request) => /^GET .*photos/.test(request));
    await create(tab, { site: 'Bridge', notes: 'new', photos: [photo()] });
    await expectRow(tab, 'Bridge | new | Saved');
    expect(downloads()).toEqual([]);

    await press(tab, 'Sign out');
    await signIn(tab);
    await open(tab, 'Bridge');
    const image = tab.getByRole('img', { name: 'Photo 1 of Bridge' });
    expect(await image.evaluate(async ({ src }) => (await (await fetch(src)).blob()).size)).toBe(300_000);
    expect(downloads()).not.toEqual([]);
  });
});

test('on a phone, each screen fits, passes axe and takes the focus', async () => {
  const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
  const [server, profile] = await Promise.all([startServer(), newProfile()]);
  const tab = await openTab(profile, server.url);
  await tab.setViewportSize({ width: 320, height: 640 });
  await tab.addScriptTag({ content: axeSource });

  async function inspect(focused: string) {
    await soon(() =>
      tab.locator(':focus').evaluate(({ name, ariaLabel, textContent }) => name || ariaLabel || textContent),
    ).toBe(focused);
    const violations = await tab.evaluate(async () =>
      (await axe.run()).violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    );
    expect(violations).toEqual([]);
    expect(await tab.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(320);
  }

  await inspect('Sign in to Inspections');
  await signIn(tab);
  await inspect('Reports');
  await open(tab, 'Depot roof');
  await useFaults(tab, async () => {
    await inspect('Close');
    await press(tab, 'Edit the open report elsewhere');
  });
  await follow(tab, 'Edit');
  await fill(tab, { notes: 'x'.repeat(200), photos: [photo()] });
  await inspect('notes');
  await save(tab);
  await tab.getByRole('region', { name: 'Their version' }).waitFor();
  await inspect('Depot roof');
  await follow(tab, 'All reports');
  await inspect('Reports');
});
