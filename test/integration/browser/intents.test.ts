import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { browserType, INSECURE_HOST, launchOptions } from './browser.js';
import { useStage } from './stage.js';

const setStage = useStage();

/** Leaves a tab waiting for the answer to a payment that the server has committed. */
async function payWithNoAnswer({ proxy }, tab) {
  const { played } = proxy.play('stall');
  // Firefox fails a request when its page starts to unload, which leaves time for a retry.
  await tab.evaluate(() => void pay('A', { retry: false }));
  await played;
}

async function expectReplay(stage, tab) {
  expect(await tab.evaluate(() => api.intents.list())).toMatchObject([{ name: 'pay:A', state: 'pending' }]);
  const result = await tab.evaluate(() => pay('A'));

  expect(result).toMatchObject({ status: 201, replayed: true, data: { reference: 'A' } });
  expect(stage.posts().map(({ key }) => key)).toEqual(Array(2).fill(`"${result.idempotencyKey}"`));
  expect(await stage.applied()).toEqual(['A']);
  expect(await tab.evaluate(() => api.intents.list())).toMatchObject([{ state: 'done' }]);
}

test('a payment cut off by a reload is replayed, not charged again', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  await payWithNoAnswer(stage, tab);
  await tab.reload();
  await expectReplay(stage, tab);
});

test('a payment cut off by closing its tab is replayed in another', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  await payWithNoAnswer(stage, tab);
  await tab.close();
  await expectReplay(stage, await stage.openTab());
});

/** The id of this process's child that has `folder` on its command line. */
function childUsing(folder) {
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ');
  return Number(children.find((id) => readFileSync(`/proc/${id}/cmdline`, 'utf8').includes(folder)));
}

test('a key is on disk before its request leaves, so it survives SIGKILL of the browser', async () => {
  const stage = await setStage();
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-profile-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  const launch = async () => {
    const profile = await browserType.launchPersistentContext(folder, launchOptions);
    onTestFinished(() => profile.close());
    return profile;
  };

  const doomed = await launch();
  await payWithNoAnswer(stage, await stage.openTab({ profile: doomed }));
  const closed = doomed.waitForEvent('close');
  process.kill(childUsing(folder), 'SIGKILL');
  await closed;

  await expectReplay(stage, await stage.openTab({ profile: await launch() }));
});

test('intents work on a plain-HTTP page, with no crypto.subtle, randomUUID or Web Locks', async () => {
  const stage = await setStage();
  const tab = await stage.openTab({ host: INSECURE_HOST });
  const secure = await tab.evaluate(() => [
    isSecureContext,
    crypto.subtle,
    crypto.randomUUID,
    navigator.locks,
  ]);
  expect(secure).toEqual([false, undefined, undefined, undefined]);

  await payWithNoAnswer(stage, tab);
  await tab.reload();
  await expectReplay(stage, tab);
});

test('two tabs that race for the same intents agree on each key', async () => {
  const stage = await setStage();
  const orders = Array.from({ length: 30 }, (_, index) => `order-${index + 10}`);
  const tabs = [await stage.openTab({ host: INSECURE_HOST }), await stage.openTab({ host: INSECURE_HOST })];
  for (const tab of tabs) {
    await tab.evaluate((orders) => {
      const started = new Promise((resolve) => {
        new BroadcastChannel('start').onmessage = resolve;
      });
      window.race = started.then(() => Promise.all(orders.map((order) => pay(order))));
    }, orders);
  }
  await tabs[0].evaluate(() => new BroadcastChannel('start').postMessage('go'));
  const [left, right] = await Promise.all(tabs.map((tab) => tab.evaluate(() => race)));

  expect(left.map(({ data }) => data.reference)).toEqual(orders);
  expect(right.map(({ data }) => data)).toEqual(left.map(({ data }) => data));
  expect(new Set(stage.posts().map(({ key }) => key)).size).toBe(orders.length);
  expect((await stage.applied()).sort()).toEqual(orders);
});

test('a second tab cannot change the amount of a payment that is in doubt', async () => {
  const stage = await setStage();
  await payWithNoAnswer(stage, await stage.openTab());
  const other = await stage.openTab();

  expect(await other.evaluate(() => pay('A', { json: { ...payment('A'), amount: 1 } }))).toMatchObject({
    name: 'IntentError',
    reason: 'conflict',
    outcome: 'unknown',
  });
  expect(stage.posts()).toHaveLength(1);
});

test('a double click charges once, and both clicks get the payment', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  await tab.evaluate(() => {
    window.clicks = [];
    document.querySelector('button').onclick = () => clicks.push(pay('A'));
  });
  const { played } = stage.proxy.play('stall');
  await tab.dblclick('button');
  await played;
  stage.proxy.release();
  const [first, second] = await tab.evaluate(() => Promise.all(clicks));

  expect(first).toMatchObject({ status: 201, replayed: false });
  expect(second).toMatchObject({ data: first.data, replayed: true });
  expect(await stage.applied()).toEqual(['A']);
});

test('a form with a file is the same request after a reload', async () => {
  const stage = await setStage();
  const tab = await stage.openTab({ host: INSECURE_HOST });
  const upload = () => {
    const body = new FormData();
    body.set('reference', 'R');
    body.set('file', new File(['scanned'], 'reçu.txt'));
    return summarize(api.request('POST', 'receipts', { body, intent: 'receipt' }));
  };
  const first = await tab.evaluate(upload);
  await tab.reload();

  expect(first.data).toMatchObject({ file_name: 'reçu.txt', size: 7 });
  expect(await tab.evaluate(upload)).toMatchObject({ data: first.data, replayed: true });
  expect(await stage.applied()).toEqual(['R']);
});
