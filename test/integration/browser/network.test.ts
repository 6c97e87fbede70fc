import { describe, expect, test } from 'vitest';
import { seedOrders } from '../../support/reference-api/index.js';
import { useStage } from './stage.js';

const setStage = useStage();

describe('when a reused connection drops after the commit, the browser resends a POST by itself', () => {
  async function payOverDroppedConnection(idempotency) {
    const stage = await setStage();
    const tab = await stage.openTab();
    await tab.evaluate(() => api.get('orders'));
    stage.proxy.play('drop-response');
    const options = { intent: undefined, retry: false, idempotency };
    const result = await tab.evaluate((options) => pay('A', options), options);

    expect(result).toMatchObject({ status: 201, attempts: 1 });
    expect(stage.posts()).toHaveLength(2);
    return { result, applied: await stage.applied() };
  }

  test('with no key, one fetch charges twice', async () => {
    expect((await payOverDroppedConnection(false)).applied).toEqual(['A', 'A']);
  });

  test('with a key it charges once, even though retries are off', async () => {
    expect(await payOverDroppedConnection(true)).toMatchObject({
      result: { replayed: true },
      applied: ['A'],
    });
  });

  test('a rate limiter that refuses the copy does not cost the intent its key', async () => {
    const stage = await setStage();
    const tab = await stage.openTab();
    await tab.evaluate(() => api.get('orders'));
    stage.proxy.play('drop-response', '429');
    const error = await tab.evaluate(() => pay('A', { retry: false }));
    await tab.evaluate(() => pay('A'));

    expect(await stage.applied()).toEqual(['A']);
    expect(error).toMatchObject({ status: 429, attempts: 1, outcome: 'unknown' });
  });

  test('nor does a session that has ended by the time of the copy', async () => {
    const stage = await setStage();
    const tab = await stage.openTab();
    await tab.evaluate(() => api.get('orders'));
    stage.proxy.play('drop-response', '401', '401');
    const error = await tab.evaluate(() => pay('A'));
    await tab.evaluate(() => pay('A'));

    expect(await stage.applied()).toEqual(['A']);
    expect(error).toMatchObject({ status: 401, attempts: 2, outcome: 'unknown' });
  });
});

test('a 401 leaves no doubt once the renewed request has been refused for itself', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  stage.proxy.play('401');
  const error = await tab.evaluate(() => pay('A', { json: { amount: -1 } }));

  expect(error).toMatchObject({ status: 422, attempts: 2, outcome: 'not-applied' });
  expect(await tab.evaluate(() => api.intents.list())).toEqual([]);
});

test('a keyed payment is retried through a cut body, a stall and a 503, and charged once', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  stage.proxy.play('cut-body', 'stall', '503');

  const result = await tab.evaluate(() => pay('A', { timeout: 2000, retry: { limit: 10 } }));
  expect(result).toMatchObject({ status: 201, replayed: true });
  expect(result.attempts).toBeGreaterThanOrEqual(4);
  expect(await stage.applied()).toEqual(['A']);
});

test('an abort in flight leaves the outcome unknown and the intent pending', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();
  const { played } = stage.proxy.play('stall');
  await tab.evaluate(() => {
    window.controller = new AbortController();
    window.paying = pay('A', { signal: controller.signal });
  });
  await played;
  await tab.evaluate(() => controller.abort());

  expect(await tab.evaluate(() => paying)).toMatchObject({ name: 'AbortError', outcome: 'unknown' });
  expect(await tab.evaluate(() => api.intents.get('pay:A'))).toMatchObject({ state: 'pending' });
});

test('a walk through faults sees each order once', async () => {
  const stage = await setStage();
  await seedOrders(stage.db, { tenant: stage.tenant, count: 450 });
  stage.proxy.play('pass', 'cut-body', 'pass', '503', 'drop-response', 'pass', '429');
  const tab = await stage.openTab();

  const orders = await tab.evaluate(() => api.paginate('orders', { query: { limit: 100 } }).toArray());
  expect(orders).toHaveLength(450);
  expect(new Set(orders.map(({ id }) => id)).size).toBe(450);
});

describe('offline', () => {
  test('a payment fails in doubt, since a browser does not say why, and keeps its key for later', async () => {
    const stage = await setStage();
    const tab = await stage.openTab();
    await stage.profile.setOffline(true);
    const error = await tab.evaluate(() => pay('A'));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'unknown', attempts: 4 });

    await stage.profile.setOffline(false);
    expect(await tab.evaluate(() => pay('A'))).toMatchObject({ idempotencyKey: error.idempotencyKey });
    expect(await stage.applied()).toEqual(['A']);
  });

  test('a payment that is being retried goes through once the network is back', async () => {
    const stage = await setStage();
    const tab = await stage.openTab();
    await stage.profile.setOffline(true);
    await tab.evaluate(
      () =>
        new Promise((onRetry) => {
          window.paying = pay('A', { retry: { limit: Infinity, budget: false }, onRetry: () => onRetry() });
        }),
    );
    await stage.profile.setOffline(false);

    expect(await tab.evaluate(() => paying)).toMatchObject({ status: 201, replayed: false });
    expect(await stage.applied()).toEqual(['A']);
  });
});

test('a relative baseUrl and the options meant for fetch work in a page', async () => {
  const stage = await setStage({
    listener: ({ url, headers }, response) => response.end(JSON.stringify({ url, cookie: headers.cookie })),
  });
  await stage.profile.addCookies([{ name: 'session', value: '1', url: stage.origin }]);
  const tab = await stage.openTab();

  const seen = await tab.evaluate(async () => {
    const own = createClient({ baseUrl: '/api/v1' });
    return [await own.post('a', { json: {}, keepalive: true }), await own.get('b', { credentials: 'omit' })];
  });
  expect(seen).toEqual([{ url: '/api/v1/a', cookie: 'session=1' }, { url: '/api/v1/b' }]);
});
