// Only Chromium has Background Sync. The app is closed in these tests, so only the service worker can send.
import { expect, test } from 'vitest';
import { useBrowser } from '../browser.js';
import { useServer } from './server.js';
import {
  create,
  edit,
  expectRow,
  open,
  openTab,
  photo,
  setNetwork,
  signIn,
  signOutAnyway,
  soon,
} from './user.js';

const newProfile = useBrowser();
const startServer = useServer();

async function setStage() {
  const [server, profile] = await Promise.all([startServer(), newProfile()]);
  await profile.grantPermissions(['background-sync']);
  const tab = await openTab(profile, server.url);
  await signIn(tab);
  await tab.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  const syncTags = () =>
    soon(() => tab.evaluate(async () => (await navigator.serviceWorker.ready).sync.getTags()));
  /** Goes to a page that has the app's origin, loads offline, and runs none of the app's code. */
  const leaveApp = () => tab.goto(`${server.url}/manifest.json`);
  return { server, profile, tab, leaveApp, syncTags };
}

test('the worker delivers the reports, edits and photos that the last tab left, through faults', async () => {
  const { server, profile, tab, syncTags } = await setStage();
  await setNetwork(tab, 'Unreliable');
  await profile.setOffline(true);
  await create(tab, { site: 'Bridge', notes: 'new' });
  await edit(tab, { notes: 'edited', photos: [photo(1000), photo(2000)] });
  await open(tab, 'Depot roof');
  await edit(tab, { notes: 'first' });
  await syncTags().toEqual(['outbox:north-team']);
  await tab.close();
  expect([profile.pages(), server.writes]).toEqual([[], []]);

  await profile.setOffline(false);
  await soon(() => server.writes.toSorted()).toEqual([
    'north-team adds image/jpeg of 1000 bytes: 201',
    'north-team adds image/jpeg of 2000 bytes: 201',
    'north-team creates Bridge: 201',
    'north-team edits {"notes":"first"}: 200',
  ]);

  const next = await openTab(profile, server.url);
  await expectRow(next, 'Bridge | edited | Saved');
  await expectRow(next, 'Depot roof | first | Saved');
  expect(server.writes).toHaveLength(4);
});

test('the worker sends an edit with the version that its own delivery of the report returned', async () => {
  const { server, tab, leaveApp, syncTags } = await setStage();
  const sent = server.holdResponse('POST');
  await create(tab, { site: 'Bridge', notes: 'new' });
  const release = await sent;
  await edit(tab, { notes: 'edited', photos: [photo(1000)] });
  await leaveApp();
  release();

  await soon(() => server.writes).toEqual([
    'north-team creates Bridge: 201',
    'north-team edits {"notes":"edited"}: 200',
    'north-team adds image/jpeg of 1000 bytes: 201',
  ]);
  await syncTags().toEqual([]);
  await tab.goto(server.url);
  await expectRow(tab, 'Bridge | edited | Saved');
});

type Stage = Awaited<ReturnType<typeof setStage>>;

/** Changes the session on the server alone. The browser stays offline, so the worker cannot run first. */
async function onServer({ profile, server }: Stage, method: string, account?: string) {
  const response = await profile.request.fetch(`${server.url}/api/session`, { method, data: { account } });
  expect(response.ok()).toBe(true);
}

test.each<[string, (stage: Stage) => Promise<void>]>([
  ['has signed out offline, though its cookie is still valid', ({ tab }) => signOutAnyway(tab)],
  [
    'has signed out, when another has signed in on a page with no outbox',
    (stage) => signOutAnyway(stage.tab).then(() => onServer(stage, 'PUT', 'south-team')),
  ],
  ['has lost its session with no sign-out', (stage) => onServer(stage, 'DELETE')],
  ['has been replaced by another with no sign-out', (stage) => onServer(stage, 'PUT', 'south-team')],
])('the worker sends nothing for an account that %s', async (_, end) => {
  const stage = await setStage();
  const { server, profile, tab, leaveApp, syncTags } = stage;
  await profile.setOffline(true);
  await create(tab, { site: 'Bridge', notes: 'new' });
  await end(stage);
  await leaveApp();
  await syncTags().toEqual(['outbox:north-team']);

  await profile.setOffline(false);
  // The browser forgets a tag once the worker has handled its event.
  await syncTags().toEqual([]);
  expect(server.requests.filter((request) => request.startsWith('POST'))).toEqual([]);

  // The entry is still there, and the worker sends it once its account is back.
  await onServer(stage, 'PUT', 'north-team');
  await tab.evaluate(async () => {
    const request = indexedDB.open('keyval-store');
    await new Promise((resolve) => request.addEventListener('success', resolve));
    request.result.transaction('keyval', 'readwrite').objectStore('keyval').put('north-team', 'account');
    await (await navigator.serviceWorker.ready).sync.register('outbox:north-team');
  });
  await soon(() => server.writes).toEqual(['north-team creates Bridge: 201']);
});
