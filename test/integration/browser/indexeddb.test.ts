import { expect, test } from 'vitest';
import { storeContract } from '../../stores/contract.js';
import { INSECURE_HOST } from './browser.js';
import { useStage } from './stage.js';

const setStage = useStage();

// The cases share a tab, since opening one takes longer than most of them do.
test('the store contract holds, on a plain-HTTP page', async () => {
  const tab = await (await setStage()).openTab({ host: INSECURE_HOST });
  for (const { name } of storeContract) {
    const run = tab.evaluate((name) => runStoreCase(name, () => indexedDbStore(name)), name);
    expect.soft(await run.catch(String), name).toBeUndefined();
  }
});

test('every write is a transaction of strict durability', async () => {
  const tab = await (await setStage()).openTab();
  const durabilities = await tab.evaluate(async () => {
    const seen = new Set();
    const { transaction } = IDBDatabase.prototype;
    IDBDatabase.prototype.transaction = function (...args) {
      const made = transaction.apply(this, args);
      if (made.mode === 'readwrite') seen.add(made.durability);
      return made;
    };
    await pay('A');
    const outbox = createOutbox(api);
    await outbox.add('POST', 'payments', { json: payment('B') });
    await outbox.flush();
    return [...seen];
  });
  expect(durabilities).toEqual(['strict']);
});

test('importing the store and making one opens no database', async () => {
  const tab = await (await setStage()).openTab();
  expect(await tab.evaluate(() => indexedDB.databases())).toEqual([]);
});

test('tabs that swap one record at once lose no update', async () => {
  const stage = await setStage();
  const tabs = [await stage.openTab(), await stage.openTab(), await stage.openTab()];
  const countUses = async () => {
    const { intents } = indexedDbStore();
    const blank = { version: 1, name: 'n', key: 'k', fingerprint: 'f', state: 'pending', createdAt: 0 };
    for (let wins = 0; wins < 40; ) {
      const stored = await intents.get('owner', 'n');
      if (await intents.swap('owner', 'n', stored, { ...blank, uses: (stored?.uses ?? 0) + 1 })) wins++;
    }
  };
  await Promise.all(tabs.map((tab) => tab.evaluate(countUses)));
  expect(await tabs[0].evaluate(() => indexedDbStore().intents.get('owner', 'n'))).toMatchObject({
    uses: 120,
  });
});

test.each([
  { change: 'upgrade', kept: ['pay:A', 'pay:B'] },
  { change: 'deletion', kept: ['pay:B'] },
])("never blocks another tab's $change of the database, and goes on after it", async ({ change, kept }) => {
  const stage = await setStage();
  const [tab, other] = [await stage.openTab(), await stage.openTab()];
  await tab.evaluate(() => pay('A'));

  const event = await other.evaluate(
    (change) =>
      new Promise((resolve) => {
        const request =
          change === 'upgrade' ? indexedDB.open('surefetch', 99) : indexedDB.deleteDatabase('surefetch');
        for (const type of ['success', 'blocked', 'error'])
          request.addEventListener(type, () => resolve(type));
      }),
    change,
  );

  expect(event).toBe('success');
  expect(await tab.evaluate(() => pay('B'))).toMatchObject({ status: 201 });
  expect((await tab.evaluate(() => api.intents.list())).map(({ name }) => name)).toEqual(kept);
});

test('forbidden storage is a clear error, with nothing sent', async () => {
  const stage = await setStage({ pageHeaders: { 'content-security-policy': 'sandbox allow-scripts' } });
  const tab = await stage.openTab();

  const error = await tab.evaluate(() => pay('A'));
  expect(error).toMatchObject({ name: 'IntentError', reason: 'store', attempts: 0, outcome: 'unknown' });
  expect(error.message).toContain('storage is forbidden');
  expect(stage.proxy.log).toEqual([]);

  // The network was never the obstacle.
  expect(await tab.evaluate(() => pay('A', { intent: undefined }))).toMatchObject({ status: 201 });
});
