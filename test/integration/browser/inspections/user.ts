// What a user does in the app, by the roles and labels that a screen reader would use.
import type { BrowserContext, Locator, Page } from 'playwright-core';
import { expect } from 'vitest';

export const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

/** A click waits for two frames, and Chromium draws only one a second in a tab that is not in front. */
async function click(target: Locator) {
  await target.page().bringToFront();
  await target.click();
}

export const press = (tab: Page, name: string) => click(tab.getByRole('button', { name, exact: true }));

export const follow = (tab: Page, name: string) => click(tab.getByRole('link', { name, exact: true }));

/** Keeps `drawn`, which has the rows of every state of the list that reached the screen. */
function recordRows() {
  const textOf = (row: Element) =>
    ['strong', '.notes', '.badge'].map((part) => row.querySelector(part).textContent).join(' | ');
  window.drawn = [[]];
  const record = () => drawn.push([...document.querySelectorAll('.rows li')].map(textOf));
  new MutationObserver(record).observe(document, { subtree: true, childList: true, characterData: true });
}

export async function openTab(profile: BrowserContext, url: string) {
  const tab = await profile.newPage();
  tab.setDefaultTimeout(30_000);
  await tab.addInitScript(recordRows);
  await tab.goto(url);
  return tab;
}

const isAbout = (site: string) => (row: string) => row.startsWith(`${site} |`);

export const rowsOf = (tab: Page): Promise<string[]> => tab.evaluate(() => drawn.at(-1));

/** Waits for a row to read, for example, `Bridge | Rusty | Saved`. */
export const expectRow = (tab: Page, row: string) => soon(() => rowsOf(tab)).toContain(row);

/** What a tab has drawn for a report since it first had it, less repeats. A gap is `undefined`. */
export async function historyOf(tab: Page, site: string) {
  const rows = (await tab.evaluate(() => drawn)).map((list) => list.find(isAbout(site)));
  return rows.filter((row, index) => row !== rows[index - 1]);
}

export async function signIn(tab: Page, account = 'north-team') {
  await click(tab.getByRole('button', { name: account }));
  await soon(async () => (await rowsOf(tab)).length).toBeGreaterThanOrEqual(account === 'north-team' ? 6 : 2);
}

export const expectSignedOut = (tab: Page) => tab.getByRole('heading', { name: 'Sign in to' }).waitFor();

export async function signOutAnyway(tab: Page) {
  await press(tab, 'Sign out');
  await press(tab, 'Sign out anyway');
  await expectSignedOut(tab);
}

export const open = (tab: Page, site: string) => click(tab.locator('.rows').getByText(site, { exact: true }));

export const photo = (bytes = 300_000, mimeType = 'image/jpeg') => ({
  name: 'crack.jpg',
  mimeType,
  buffer: Buffer.alloc(bytes),
});

interface Input {
  site?: string;
  condition?: string;
  notes?: string;
  photos?: ReturnType<typeof photo>[];
}

export async function fill(tab: Page, { site, condition, notes, photos }: Input) {
  if (site !== undefined) await tab.getByRole('textbox', { name: 'Site' }).fill(site);
  if (condition) await tab.getByRole('radio', { name: condition }).check();
  if (notes !== undefined) await tab.getByRole('textbox', { name: 'Notes' }).fill(notes);
  if (photos) await tab.locator('form').getByLabel('Add photos').setInputFiles(photos);
}

export async function save(tab: Page) {
  await press(tab, 'Save report');
  await tab.getByRole('article').waitFor();
}

export async function create(tab: Page, input: Input) {
  await follow(tab, 'New report');
  await fill(tab, input);
  await save(tab);
}

/** Edits the report that is open. */
export async function edit(tab: Page, input: Input) {
  await follow(tab, 'Edit');
  await fill(tab, input);
  await save(tab);
}

/** Waits for a conflict to show these two notes. */
export const expectVersions = (tab: Page, mine: string, theirs: string) =>
  soon(() => tab.locator('.version dl > :last-child dd').allTextContents()).toEqual([mine, theirs]);

export async function useFaults(tab: Page, use: () => Promise<unknown>) {
  await press(tab, 'Faults');
  await Promise.all([
    tab.waitForResponse(
      (response) => response.request().method() !== 'GET' && response.url().includes('/demo/'),
    ),
    use(),
  ]);
  await press(tab, 'Close');
}

export const setNetwork = (tab: Page, name: string) =>
  useFaults(tab, () => tab.getByRole('radio', { name }).check());
