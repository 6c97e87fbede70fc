import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { useBrowser } from './browser.js';
import { createReportsApi } from './reports-api.js';
import { bundle, site } from './stage.js';

const newProfile = useBrowser();
const script = bundle('reports-page.js');

/** What a server would do as it serves the page. */
const SIGN_IN = `
  document.body.dataset.user = new URLSearchParams(location.search).get('user');
  document.cookie = 'user=' + document.body.dataset.user;
`;

const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });
const rowsOf = (tab: Page) => tab.locator('li span').allTextContents();
const isAbout = (name: string) => (row: string) => row.startsWith(`${name}:`);
const shown = (tab: Page, name: string) => soon(async () => (await rowsOf(tab)).find(isAbout(name)));
const keep = (tab: Page, choice: string) => tab.getByRole('button', { name: `Keep ${choice}` }).click();

const create = (tab: Page, site: string) =>
  tab.evaluate((site) => reports.create({ id: crypto.randomUUID(), site, notes: 'new' }), site);
const edit = (tab: Page, site: string, changes: object) =>
  tab.evaluate(([site, changes]) => reports.edit(rowOf(site), changes), [site, changes]);
const addPhoto = (tab: Page, site: string) =>
  tab.evaluate((site) => {
    const photo = new File([new Uint8Array(300_000)], 'crack.jpg', { type: 'image/jpeg' });
    return reports.addPhoto(rowOf(site), photo);
  }, site);
const PHOTO = 'image/jpeg of 300000 bytes';

/** What a tab has drawn for a report since it first had it, less repeats. A gap is `undefined`. */
async function historyOf(tab: Page, name: string) {
  const rows = (await tab.evaluate(() => drawn)).map((render) => render.find(isAbout(name)));
  return rows.filter((row, index) => row !== rows[index - 1]);
}

/** The API has ten reports, in five pages, from "Site 0" on. */
async function setStage() {
  const seed = Array.from({ length: 10 }, (_, n) => ({
    id: `r${n}`,
    site: `Site ${n}`,
    notes: 'old',
    version: 1,
  }));
  const api = createReportsApi(seed);
  const { url } = await serve(site(SIGN_IN + script, { listener: api.listener }));
  const profile = await newProfile();
  return {
    api,
    profile,
    async openTab({ pages = 1, user = 'ada' } = {}) {
      const tab = await profile.newPage();
      await tab.goto(`${url}/?user=${user}`);
      await shown(tab, 'Site 0').toBeDefined();
      for (let page = 1; page < pages; page++) await tab.evaluate(() => list.fetchNextPage().then(() => {}));
      await shown(tab, `Site ${2 * pages - 1}`).toBeDefined();
      return tab;
    },
    /** Resolves, once the next such request has done its work, to the function that lets its answer go. */
    holdAnswer: (method: string) =>
      new Promise<() => void>((resolve) => {
        api.beforeAnswer = (request) => {
          if (request.method !== method) return undefined;
          api.beforeAnswer = () => {};
          return new Promise<void>((release) => resolve(release));
        };
      }),
  };
}

test.each([
  { choice: 'mine', notes: 'third', resent: ['edit {"notes":"third"}'] },
  { choice: 'theirs', notes: 'checked', resent: [] },
])(
  'a report is made, edited three times and given a photo offline, and its conflict ends in "keep $choice"',
  async ({ choice, notes, resent }) => {
    const { api, profile, openTab, holdAnswer } = await setStage();
    const tabs = [await openTab({ pages: 5 }), await openTab({ pages: 5 })];
    const { listRequests } = api;

    await profile.setOffline(true);
    await create(tabs[0], 'Bridge');
    for (const tab of tabs) await shown(tab, 'Bridge').toBe('Bridge: new (pending)');
    for (const [index, notes] of ['first', 'second', 'third'].entries()) {
      await edit(tabs[index % 2], 'Bridge', { notes });
      for (const tab of tabs) await shown(tab, 'Bridge').toBe(`Bridge: ${notes} (pending)`);
    }
    await addPhoto(tabs[0], 'Bridge');
    expect(api.writes).toEqual([]);

    const created = holdAnswer('POST');
    await profile.setOffline(false);
    const release = await created;
    api.editAsColleague('Bridge', 'checked');
    release();
    for (const tab of tabs) await shown(tab, 'Bridge').toBe('Bridge: third (theirs is checked)');
    const untilConflict = ['ada creates Bridge', '412 for {"notes":"third"}'];
    expect(api.writes).toEqual(untilConflict);

    await keep(tabs[1], choice);
    for (const tab of tabs) {
      await shown(tab, 'Bridge').toBe(`Bridge: ${notes} (saved)`);
      const history = await historyOf(tab, 'Bridge');
      expect(history).not.toContain(undefined);
      expect(history.filter((row) => row.endsWith('(saved)'))).toHaveLength(1);
      expect(await rowsOf(tab)).toHaveLength(11);
    }
    expect(api.writes).toEqual([...untilConflict, ...resent, PHOTO]);
    expect(api.find('Bridge').notes).toBe(notes);
    expect(api.listRequests).toBe(listRequests);
  },
);

test('an edit that is too late to join a write follows it, and builds on it, after a closed tab too', async () => {
  const { api, openTab, holdAnswer } = await setStage();
  const tab = await openTab();
  const sent = holdAnswer('PATCH');
  await edit(tab, 'Site 0', { notes: 'first' });
  await sent;
  await edit(tab, 'Site 0', { notes: 'second' });
  await tab.close();

  await shown(await openTab(), 'Site 0').toBe('Site 0: second (saved)');
  expect(api.writes).toEqual(['edit {"notes":"first"}', 'edit {"notes":"second"}']);
});

test('edits of different fields that two tabs make at once are all in the one write', async () => {
  const { api, profile, openTab } = await setStage();
  const tabs = [await openTab(), await openTab()];
  await profile.setOffline(true);
  await edit(tabs[0], 'Site 0', { notes: 'first' });
  await Promise.all([
    edit(tabs[0], 'Site 0', { notes: 'second' }),
    edit(tabs[1], 'Site 0', { site: 'Quay' }),
  ]);
  await profile.setOffline(false);

  for (const tab of tabs) await shown(tab, 'Quay').toBe('Quay: second (saved)');
  expect(api.writes).toEqual(['edit {"notes":"second","site":"Quay"}']);
});

/** Two edits of "Site 0" with a photo between them, the first of which has met a colleague's. */
async function meetConflict() {
  const stage = await setStage();
  const tab = await stage.openTab();
  await stage.profile.setOffline(true);
  await edit(tab, 'Site 0', { notes: 'first' });
  await addPhoto(tab, 'Site 0');
  await edit(tab, 'Site 0', { notes: 'second' });
  stage.api.editAsColleague('Site 0', 'checked');
  await stage.profile.setOffline(false);
  await shown(tab, 'Site 0').toBe('Site 0: second (theirs is checked)');
  return { ...stage, tab };
}

test('a conflict outlives its tab, "keep mine" writes over no unseen version, and later edits follow', async () => {
  const { api, tab, openTab } = await meetConflict();
  await tab.close();
  const next = await openTab();
  await shown(next, 'Site 0').toBe('Site 0: second (theirs is checked)');
  api.editAsColleague('Site 0', 'checked again');
  await keep(next, 'mine');
  await shown(next, 'Site 0').toBe('Site 0: second (theirs is checked again)');
  await keep(next, 'mine');

  await shown(next, 'Site 0').toBe('Site 0: second (saved)');
  expect(api.writes.slice(2)).toEqual(['edit {"notes":"first"}', PHOTO, 'edit {"notes":"second"}']);
});

test('after "keep theirs", an edit that was made without seeing theirs is asked about too', async () => {
  const { api, tab } = await meetConflict();
  await keep(tab, 'theirs');
  await soon(() => api.writes).toEqual(['412 for {"notes":"first"}', PHOTO, '412 for {"notes":"second"}']);
  await keep(tab, 'theirs');
  await shown(tab, 'Site 0').toBe('Site 0: checked (saved)');

  await edit(tab, 'Site 0', { notes: 'third' });
  await shown(tab, 'Site 0').toBe('Site 0: third (saved)');
});

test('a fetch of the list that began before a delivery does not undo it', async () => {
  const { openTab, holdAnswer } = await setStage();
  const tab = await openTab();
  const listed = holdAnswer('GET');
  const refetched = tab.evaluate(() => list.refetch().then(() => {}));
  const release = await listed;
  await edit(tab, 'Site 0', { notes: 'first' });
  await shown(tab, 'Site 0').toBe('Site 0: first (saved)');
  release();
  await refetched;
  await soon(() => tab.evaluate(() => list.isFetching)).toBe(false);

  expect((await historyOf(tab, 'Site 0')).at(-1)).toBe('Site 0: first (saved)');
});

test("the next account neither sees nor sends a user's writes, which go once that user is back", async () => {
  const { api, openTab } = await setStage();
  const forgotten = await openTab();
  const tab = await openTab({ user: 'bob' });
  await create(forgotten, 'Bridge');
  await shown(forgotten, 'Bridge').toBe('Bridge: new (pending)');
  await create(tab, 'Wall');
  await shown(tab, 'Wall').toBe('Wall: new (saved)');
  expect((await rowsOf(tab)).filter(isAbout('Bridge'))).toEqual([]);
  expect(api.writes).toEqual(['bob creates Wall']);

  await openTab();
  await shown(forgotten, 'Bridge').toBe('Bridge: new (saved)');
  expect(api.writes).toEqual(['bob creates Wall', 'ada creates Bridge']);
});
