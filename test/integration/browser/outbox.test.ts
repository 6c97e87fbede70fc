import { expect, test } from 'vitest';
import { INSECURE_HOST } from './browser.js';
import { useStage } from './stage.js';

const setStage = useStage();

const start = (tab, options = {}) =>
  tab.evaluate((options) => {
    window.outbox = createOutbox(api, options);
    outbox.start();
  }, options);

const add = (tab, references) =>
  tab.evaluate(async (references) => {
    for (const reference of references) {
      await outbox.add('POST', 'payments', { json: payment(reference), lane: 'till' });
    }
  }, references);

const list = (tab) => tab.evaluate(() => createOutbox(api).list());
const drained = (tab) => expect.poll(() => list(tab), { timeout: 90_000 }).toEqual([]);

test('entries added offline, one with a 10 MB file, outlive their tab and go once, in order, from two', async () => {
  const stage = await setStage();
  const before = Array.from({ length: 10 }, (_, index) => `before-${index}`);
  const after = Array.from({ length: 10 }, (_, index) => `after-${index}`);
  const tab = await stage.openTab();
  await stage.profile.setOffline(true);
  await start(tab);
  await add(tab, before);
  const sha256 = await tab.evaluate(async () => {
    const parts = Array.from({ length: 160 }, () => crypto.getRandomValues(new Uint8Array(2 ** 16)));
    const file = new File(parts, 'scan.bin');
    const body = new FormData();
    body.set('reference', 'scan');
    body.set('file', file);
    await outbox.add('POST', 'receipts', { body, lane: 'till' });
    return [...new Uint8Array(await crypto.subtle.digest('SHA-256', await file.arrayBuffer()))];
  });
  await add(tab, after);

  expect(await tab.evaluate(() => outbox.flush())).toEqual({ delivered: 0, pending: 21, parked: 0 });
  expect(await list(tab)).toMatchObject(Array(21).fill({ attempts: 0, outcome: 'not-applied' }));
  await tab.close();

  await stage.profile.setOffline(false);
  const tabs = [await stage.openTab(), await stage.openTab()];
  await Promise.all(tabs.map((each) => start(each)));
  await drained(tabs[0]);

  expect(await stage.applied()).toEqual([...before, 'scan', ...after]);
  expect(stage.posts()).toHaveLength(21);
  const { rows } = await stage.db.query('select size, sha256 from receipts where tenant = $1', [
    stage.tenant,
  ]);
  expect(rows).toEqual([{ size: 10 * 2 ** 20, sha256: Buffer.from(sha256).toString('hex') }]);
});

test("an old tab's entries are held once another account has started, though auth gives a token", async () => {
  const stage = await setStage();
  const [ada, bob] = [`${stage.tenant}-ada`, `${stage.tenant}-bob`];
  const signIn = (tab, scope) =>
    tab.evaluate((scope) => {
      localStorage.setItem('token', scope);
      const auth = () => `Bearer ${localStorage.getItem('token')}`;
      window.outbox = createOutbox(api.extend({ scope, auth }));
      outbox.start();
    }, scope);
  const [adasTab, bobsTab] = [await stage.openTab(), await stage.openTab()];
  await stage.profile.setOffline(true);
  await signIn(adasTab, ada);
  await add(adasTab, ['ada-1']);
  await signIn(bobsTab, bob);
  await add(bobsTab, ['bob-1']);
  await stage.profile.setOffline(false);

  await expect.poll(() => stage.applied(bob), { timeout: 30_000 }).toEqual(['bob-1']);
  expect(await adasTab.evaluate(() => outbox.flush({ now: true }))).toMatchObject({ pending: 1 });
  expect(stage.posts()).toHaveLength(1);

  await signIn(adasTab, ada);
  await expect.poll(() => stage.applied(ada), { timeout: 30_000 }).toEqual(['ada-1']);
  expect(await stage.applied(bob)).toEqual(['bob-1']);
});

test('a started outbox sends on reconnect, without waiting for its timer', async () => {
  const stage = await setStage();
  const tab = await stage.openTab({ host: INSECURE_HOST });
  await stage.profile.setOffline(true);
  // With the page's timers out of action, only the `online` event can wake it.
  await tab.evaluate(() => {
    window.setTimeout = () => 0;
  });
  await start(tab);
  await add(tab, ['A']);
  await stage.profile.setOffline(false);

  await drained(tab);
  expect(await stage.applied()).toEqual(['A']);
});

test('an entry whose tab closed mid-send is replayed by another once its lease ends', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  const { played } = stage.proxy.play('stall');
  await start(tab, { lease: 2000 });
  await add(tab, ['A', 'B']);
  await played;
  await tab.close();

  const other = await stage.openTab();
  await start(other);
  await drained(other);
  expect(await stage.applied()).toEqual(['A', 'B']);
  expect(stage.posts()[1]).toMatchObject({ key: stage.posts()[0].key, replayed: true });
});
