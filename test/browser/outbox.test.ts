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

test("after a switch of account, no entry goes out with the other account's token", async () => {
  const stage = await setStage();
  const second = `${stage.tenant}-second`;
  const [firstTab, secondTab] = [await stage.openTab(), await stage.openTab({ tenant: second })];
  await stage.profile.setOffline(true);
  await start(firstTab);
  await add(firstTab, ['first-1', 'first-2']);
  await firstTab.close();
  await start(secondTab);
  await add(secondTab, ['second-1']);
  await stage.profile.setOffline(false);
  await drained(secondTab);

  expect(await stage.applied(second)).toEqual(['second-1']);
  expect(stage.posts()).toHaveLength(1);

  const back = await stage.openTab();
  await start(back);
  await drained(back);
  expect(await stage.applied()).toEqual(['first-1', 'first-2']);
  expect(await stage.applied(second)).toEqual(['second-1']);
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
