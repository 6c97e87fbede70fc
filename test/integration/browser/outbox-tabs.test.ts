import { expect, test } from 'vitest';
import { useStage } from './stage.js';

const setStage = useStage();
const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

async function openOutbox(stage, tabOptions = {}) {
  const tab = await stage.openTab(tabOptions);
  await tab.evaluate(() => {
    window.outbox = createOutbox(api);
  });
  return tab;
}

const list = (tab) => tab.evaluate(() => outbox.list());
const flush = (tab) => tab.evaluate(() => outbox.flush());
const queue = (tab, order: string, changes = {}) =>
  tab.evaluate(
    ([order, changes]) =>
      outbox.add('POST', 'payments', {
        id: order,
        intent: `pay:${order}`,
        json: { ...payment(order), ...changes },
      }),
    [order, changes],
  );

/** Gives a tab that is in the middle of sending an entry, under a lease of a minute, and a started one. */
async function stallInOneOfTwo(stage) {
  const [sender, other] = [await openOutbox(stage), await openOutbox(stage)];
  const { played } = stage.proxy.play('stall');
  await queue(sender, 'A');
  await sender.evaluate(() => {
    createOutbox(api.extend({ timeout: 100_000 })).start();
  });
  await played;
  await other.evaluate(() => outbox.start());
  return { sender, other };
}

test('an entry whose tab has closed is taken over within 5 seconds, and not before', async () => {
  const stage = await setStage();
  const { sender, other } = await stallInOneOfTwo(stage);
  // Longer than the other tab takes to look for closed tabs, twice.
  await other.waitForTimeout(3000);
  expect(stage.posts()).toHaveLength(1);

  await sender.close();
  await expect.poll(() => stage.posts().length, { timeout: 5000 }).toBe(2);
  await soon(() => list(other)).toEqual([]);
  expect(stage.posts()[1]).toMatchObject({ key: stage.posts()[0].key, replayed: true });
  expect(await stage.applied()).toEqual(['A']);
});

test('an entry whose tab has gone to another page is taken over too', async () => {
  const stage = await setStage();
  const { sender, other } = await stallInOneOfTwo(stage);
  await sender.goto(`${stage.origin}/?elsewhere`);
  await soon(() => list(other)).toEqual([]);
  expect(await stage.applied()).toEqual(['A']);
});

test("a subscriber follows every change that another tab makes, and none of another account's", async () => {
  const stage = await setStage();
  const [actor, watcher] = [await openOutbox(stage), await openOutbox(stage)];
  const stranger = await openOutbox(stage, { tenant: `${stage.tenant}-other` });
  for (const tab of [watcher, stranger]) {
    await tab.evaluate(() => {
      window.unsubscribe = outbox.subscribe(async () => {
        window.shown = (await outbox.list()).map(({ state, sending }) => (sending ? 'sending' : state));
      });
    });
  }
  const shown = () => soon(() => watcher.evaluate(() => window.shown));

  await queue(actor, 'A', { amount: 2_000_000 });
  await shown().toEqual(['pending']);
  await flush(actor);
  await shown().toEqual(['parked']);
  await actor.evaluate(() => outbox.retry('A', { json: payment('A') }));
  await shown().toEqual(['pending']);
  const { played } = stage.proxy.play('stall');
  const flushing = flush(actor);
  await played;
  await shown().toEqual(['sending']);
  stage.proxy.release();
  await flushing;
  await shown().toEqual([]);
  await queue(actor, 'B');
  await shown().toEqual(['pending']);
  await actor.evaluate(() => outbox.discard('B'));
  await shown().toEqual([]);

  await watcher.evaluate(() => {
    unsubscribe();
    outbox.subscribe(() => Object.assign(window, { heard: true }));
  });
  await queue(actor, 'C');
  await soon(() => watcher.evaluate(() => window.heard)).toBe(true);
  expect(await list(watcher)).toHaveLength(1);
  expect(await watcher.evaluate(() => shown)).toEqual([]);
  expect(await stranger.evaluate(() => window.shown)).toBeUndefined();
});

test('a direct call left in doubt by a closed tab, and then queued, is one write', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  const { played } = stage.proxy.play('stall');
  await tab.evaluate(() => void pay('A'));
  await played;
  await tab.close();

  const next = await openOutbox(stage);
  await queue(next, 'A');
  expect(await list(next)).toMatchObject([{ outcome: 'unknown' }]);
  expect(await flush(next)).toMatchObject({ delivered: 1 });
  expect(await next.evaluate(() => api.intents.get('pay:A'))).toMatchObject({ state: 'done' });
  expect(await stage.applied()).toEqual(['A']);
});

test('an order that is queued, paid directly, delivered and queued again is one write', async () => {
  const stage = await setStage();
  const [tab, other] = [await openOutbox(stage), await openOutbox(stage)];
  await queue(tab, 'A');
  expect(await other.evaluate(() => pay('A'))).toMatchObject({ status: 201, replayed: false });
  await flush(tab);
  await queue(other, 'A');
  expect(await flush(other)).toEqual({ delivered: 1, pending: 0, parked: 0 });
  await expect(queue(tab, 'A', { amount: 1 })).rejects.toThrow('in use for another request');
  expect(await stage.applied()).toEqual(['A']);
});

test('tabs that race to pay and to queue the same orders charge each once', async () => {
  const stage = await setStage();
  const tabs = [await openOutbox(stage), await openOutbox(stage), await stage.openTab()];
  const orders = Array.from({ length: 10 }, (_, index) => `order-${index}`);
  for (const tab of tabs.slice(0, 2)) await tab.evaluate(() => outbox.start());
  for (const order of orders)
    await Promise.all([
      queue(tabs[0], order),
      queue(tabs[1], order),
      tabs[2].evaluate((it) => pay(it), order),
    ]);
  await soon(() => list(tabs[0])).toEqual([]);
  expect((await stage.applied()).sort()).toEqual(orders);
});
