import { expect, test } from 'vitest';
import { useStage } from './stage.js';

// These clear and limit a page's storage through Chromium's DevTools protocol.

const setStage = useStage();

test('reopens after the browser has closed its connection', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  await tab.evaluate(async () => {
    await pay('A');
    const witness = await new Promise((resolve) => {
      indexedDB.open('surefetch').onsuccess = ({ target }) => resolve(target.result);
    });
    window.forcedShut = new Promise((resolve) => {
      witness.onclose = () => resolve(true);
    });
  });
  const devtools = await stage.profile.newCDPSession(tab);
  await devtools.send('Storage.clearDataForOrigin', { origin: stage.origin, storageTypes: 'indexeddb' });
  await tab.evaluate(() => forcedShut);

  expect(await tab.evaluate(() => pay('B'))).toMatchObject({ status: 201 });
  expect(await tab.evaluate(() => api.intents.list())).toMatchObject([{ name: 'pay:B', state: 'done' }]);
});

/** Sets the quota of the page's origin, in bytes. */
async function limitStorage({ profile, origin }, tab, quotaSize) {
  const devtools = await profile.newCDPSession(tab);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize });
}

test('full storage is a clear error, with nothing sent', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  await limitStorage(stage, tab, 1);

  const error = await tab.evaluate(() => pay('A'));
  expect(error).toMatchObject({ name: 'IntentError', reason: 'store', attempts: 0 });
  expect(error.message).toContain('is full');
  expect(stage.proxy.log).toEqual([]);
});

test('an outbox entry that does not fit is refused clearly, and harms no other', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  await limitStorage(stage, tab, 2 ** 20);

  const refusal = await tab.evaluate(async () => {
    const outbox = createOutbox(api);
    // Random, since the browser compresses what it stores.
    const body = new Blob(Array.from({ length: 64 }, () => crypto.getRandomValues(new Uint8Array(2 ** 16))));
    await outbox.add('POST', 'payments', { json: payment('before'), lane: 'a' });
    return outbox.add('POST', 'receipts', { body, lane: 'a' }).catch(String);
  });
  expect(refusal).toContain('is full');

  // Chromium may refuse even small writes just after a large one, so make room before going on.
  await limitStorage(stage, tab, 2 ** 30);
  const flushed = await tab.evaluate(async () => {
    const outbox = createOutbox(api);
    await outbox.add('POST', 'payments', { json: payment('after'), lane: 'a' });
    return outbox.flush();
  });
  expect(flushed).toEqual({ delivered: 2, pending: 0, parked: 0 });
  expect(await stage.applied()).toEqual(['before', 'after']);
});
