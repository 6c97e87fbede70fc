import { expect, onTestFinished, test, vi } from 'vitest';
import { advance, createGate, range, useFakeClock, workerOn } from '../setup.js';
import { MINUTE, pass, setUp, status } from './backlog.js';

useFakeClock();

test('a 429 with Retry-After draws no more than those in flight, and all go once it is over', async () => {
  let limited = true;
  const { outbox, sent, delivered } = await setUp({}, () =>
    status(limited ? 429 : 204, { 'retry-after': '60' }),
  );
  outbox.start();
  await pass(59_000, 1000);
  await outbox.flush({ now: true });
  expect(sent.length).toBeLessThanOrEqual(8);
  limited = false;
  await pass(3000);
  expect(delivered).toHaveLength(1000);
});

test('a 429 that names no wait is probed by one entry at a time, ever more slowly, or at once with now', async () => {
  let limited = true;
  const { outbox, sent } = await setUp({ count: 100 }, () => status(limited ? 429 : 204));
  outbox.start();
  await pass(MINUTE);
  expect([sent.length > 12, sent.length < 30]).toEqual([true, true]);
  await outbox.stop();
  limited = false;
  expect((await outbox.flush({ now: true })).pending).toBe(0);
});

test.each([
  { concurrency: 8, respond: () => status(503) },
  { concurrency: 24, respond: () => Promise.reject(new TypeError('fetch failed')) },
  { concurrency: 8, respond: () => status(503, { 'retry-after': '2' }) },
])(
  'an outage longer than retention parks at most 50 of a scope ($concurrency at once)',
  async ({ concurrency, respond }) => {
    let down = true;
    const client = { idempotency: { retention: 2 * MINUTE } };
    const { outbox, sent } = await setUp({ options: { concurrency }, client }, () =>
      down ? respond() : status(204),
    );
    outbox.start();
    await pass(10 * MINUTE, 2000);
    expect(sent.length).toBeLessThan(250);
    down = false;
    await pass(25_000, 1000);
    const { pending, parked } = await outbox.stats();
    expect([pending, parked > 0, parked <= 50]).toEqual([0, true, true]);
  },
);

test.each([
  ['the first 20', (index) => index < 20],
  ['the first and last 10', (index) => index < 10 || index >= 990],
  ['the first 200', (index) => index < 200],
])('when %s always get 500, one flush delivers the rest', async (_name, fails) => {
  const { outbox } = await setUp({ client: { retry: { limit: 0 } } }, (index) =>
    status(fails(index) ? 500 : 204),
  );
  const failing = range(1000).filter(fails).length;
  expect(await outbox.flush()).toEqual({ delivered: 1000 - failing, pending: failing, parked: 0 });
});

test.each([500, 401])('entries that always get %i do not hold up one that is added later', async (code) => {
  const { outbox, add, delivered } = await setUp({ count: 20 }, (index) => status(index < 99 ? code : 204));
  outbox.start();
  await pass(MINUTE, 1000);
  await add(99);
  await advance(1000);
  expect(delivered).toHaveLength(1);
});

test('a started outbox spends no slot on a backoff while others wait for one', async () => {
  const { outbox, delivered } = await setUp({ count: 100 }, (index) => status(index < 20 ? 500 : 204));
  outbox.start();
  await advance(10);
  expect(delivered).toHaveLength(80);
  await outbox.stop();
});

test.each(['server', 'auth', 'canSend'])(
  'a scope whose %s hangs does not hold up one that comes later',
  async (where) => {
    const hangFor = (place, scope, value) =>
      place === where && scope === '0' ? new Promise(() => {}) : value;
    const options = { canSend: ({ scope }) => hangFor('canSend', scope, true) };
    const client = { auth: ({ scope }) => hangFor('auth', scope, 'Bearer a') };
    const { outbox, add, delivered } = await setUp({ count: 50, options, client }, (index) =>
      hangFor('server', index < 50 ? '0' : 'other', status(204)),
    );
    outbox.start();
    await advance(300);
    for (const index of range(10)) await add(50 + index, 'other');
    await pass(1000);
    expect(delivered).toHaveLength(10);
    await outbox.stop({ signal: AbortSignal.abort() });
  },
);

test('a scope whose server begins to hang does not take the slots of one with a backlog', async () => {
  const quick = () => new Promise((resolve) => setTimeout(resolve, 5)).then(() => status(204));
  const { outbox, add, delivered } = await setUp({}, (index) =>
    index < 1000 ? quick() : new Promise(() => {}),
  );
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  outbox.start();
  await advance(250);
  await Promise.all(range(100).map((index) => add(1000 + index, 'hung')));
  await pass(5000);
  expect(delivered).toHaveLength(1000);
});

test('a quick scope whose server begins to hang holds up another for a second', async () => {
  const quick = () => new Promise((resolve) => setTimeout(resolve, 5)).then(() => status(204));
  const { outbox, add, delivered } = await setUp({ count: 500 }, (index) =>
    index >= 300 && index < 500 ? new Promise(() => {}) : quick(),
  );
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  outbox.start();
  await advance(300);
  for (const index of range(10)) await add(500 + index, 'other');
  await pass(1500);
  expect(delivered.filter(({ scope }) => scope === 'other')).toHaveLength(10);
});

test('scopes that hang get no more than their share of the slots while others are quick', async () => {
  const quick = () => new Promise((resolve) => setTimeout(resolve, 5)).then(() => status(204));
  const setting = { count: 1000, scopes: 100, options: { concurrency: 16 } };
  const { outbox, delivered } = await setUp(setting, (index) =>
    index % 100 < 92 ? quick() : new Promise(() => {}),
  );
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  outbox.start();
  await pass(2000);
  expect(delivered).toHaveLength(920);
});

test('many scopes that each have a failing entry do not hold up the scopes behind them', async () => {
  const { outbox, add, delivered } = await setUp({ count: 40, scopes: 40 }, (index) =>
    status(index < 40 ? 500 : 204),
  );
  for (const index of range(100)) await add(40 + index, 'good');
  outbox.start();
  await pass(500);
  expect(delivered).toHaveLength(100);
  await outbox.stop();
});

test('a scope whose entries all fail does not hold up another that comes later', async () => {
  const { outbox, add, delivered } = await setUp({ count: 99 }, (index) => status(index < 99 ? 500 : 204));
  outbox.start();
  await pass(MINUTE, 1000);
  await add(99, 'other');
  await advance(1000);
  expect(delivered).toMatchObject([{ scope: 'other' }]);
});

test('one scope’s outage parks at most 50 of its entries, while another’s keep succeeding', async () => {
  const client = { idempotency: { retention: MINUTE } };
  const { outbox, add, sent, delivered } = await setUp({ client }, (index) =>
    status(index < 1000 ? 503 : 204),
  );
  outbox.start();
  for (const index of range(60)) await add(1000 + index, 'other').then(() => advance(4000));
  expect([new Set(sent).size - 60 <= 50, delivered.length]).toEqual([true, 60]);
});

test('refused credentials pause their scope, which goes on once they are mended', async () => {
  let refused = true;
  const { outbox, sent, delivered } = await setUp({ count: 200 }, () => status(refused ? 401 : 204));
  outbox.start();
  await pass(MINUTE, 1000);
  expect(new Set(sent).size).toBeLessThan(50);
  refused = false;
  await pass(25_000, 1000);
  expect(delivered).toHaveLength(200);
});

test('in an outage a flush does not wait, and with now it finds the server back', async () => {
  let down = true;
  const client = { retry: { limit: 0 } };
  const { outbox, sent } = await setUp({ count: 100, client }, () => status(down ? 503 : 204));
  for (const now of [false, false, true, true]) await outbox.flush({ now });
  expect(new Set(sent).size).toBeLessThan(30);
  down = false;
  expect((await outbox.flush()).delivered).toBe(0);
  expect(await outbox.flush({ now: true })).toEqual({ delivered: 100, pending: 0, parked: 0 });
});

test('a scope whose server is slow gives up its slots as they come free', async () => {
  const slow = () => new Promise((resolve) => setTimeout(resolve, 1000)).then(() => status(204));
  const { outbox, add, delivered } = await setUp({ count: 100 }, (index) =>
    index < 100 ? slow() : status(204),
  );
  outbox.start();
  await advance(500);
  for (const index of range(100)) await add(100 + index, 'quick');
  await pass(1000);
  expect(delivered.filter(({ scope }) => scope === 'quick')).toHaveLength(100);
  await outbox.stop({ signal: AbortSignal.abort() });
});

test('an idle worker for 1,000 scopes, paused or not, asks its store at most once a second', async () => {
  const limited = (index) => status(index % 2 ? 429 : 204, { 'retry-after': '3600' });
  const { store, outbox } = await setUp({ count: 2000, scopes: 1000 }, limited);
  outbox.start();
  await pass(5000);
  expect((await outbox.stats()).pending).toBe(1000);
  const spies = Object.values(store).flatMap((part) => Object.keys(part).map((name) => vi.spyOn(part, name)));
  await pass(MINUTE, 1000);
  expect(spies.flatMap(({ mock }) => mock.calls).length).toBeLessThanOrEqual(60);
});

const hang = () => new Promise(() => {});
const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

test.each([
  { hung: 2, concurrency: 1 },
  { hung: 20, concurrency: 1 },
  { hung: 60, concurrency: 8 },
  { hung: 2, concurrency: 64 },
  { hung: 20, concurrency: 8 },
  { hung: 20, concurrency: 100 },
])('$hung hung scopes hold up another for a few seconds ($concurrency at once)', async (given) => {
  const { hung, ...options } = given;
  const count = hung * 50;
  const { outbox, add, delivered } = await setUp({ count, scopes: hung, options }, (index) =>
    index < count ? hang() : status(204),
  );
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  outbox.start();
  await advance(10);
  await add(count, 'healthy');
  await pass(3000);
  expect(delivered).toMatchObject([{ scope: 'healthy' }]);
});

test('scopes that are slow to fail hold up another for two of their sends, and still get their turns', async () => {
  const { outbox, add, sent, delivered } = await setUp(
    { count: 200, scopes: 20, options: { concurrency: 1 } },
    (index) => (index < 200 ? after(900).then(() => status(503)) : after(100).then(() => status(204))),
  );
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  outbox.start();
  await pass(20_000, 100);
  for (const index of range(100)) await add(200 + index, 'healthy');
  await pass(2000, 100);
  expect(delivered).not.toEqual([]);
  const before = sent.length;
  await pass(5000, 100);
  expect(sent.slice(before).some((index) => index < 200)).toBe(true);
});

test('where each failure parks its entry, a scope that has been down for long is probed once a minute', async () => {
  let down = true;
  const { outbox } = await setUp({ count: 200, client: { idempotency: false } }, () =>
    status(down ? 503 : 204),
  );
  outbox.start();
  await pass(20 * MINUTE, 5000);
  down = false;
  await pass(MINUTE + 5000, 1000);
  const { pending, parked } = await outbox.stats();
  expect(pending).toBe(0);
  expect(parked).toBeLessThan(60);
});

test('a slow onParked is called for no more than `concurrency` at once', async () => {
  const gate = createGate();
  const onParked = vi.fn(gate.wait);
  const { outbox } = await setUp({ count: 200, options: { concurrency: 2, onParked } }, () => status(422));
  outbox.start();
  await pass(2500);
  expect(onParked).toHaveBeenCalledTimes(2);
  gate.open();
});

test('the checks for an onDelivered that keeps throwing back off', async () => {
  const check = vi.fn(() => ({ outcome: 'applied' }));
  const client = { idempotency: false, reconcile: { check } };
  const options = { onDelivered: () => Promise.reject(new Error('Down.')) };
  const { outbox, sent } = await setUp({ count: 1, client, options }, () => status(204));
  outbox.start();
  await pass(MINUTE);
  expect([sent.length, check.mock.calls.length > 3, check.mock.calls.length < 20]).toEqual([1, true, true]);
});

test.each([false, { retention: 1000 }])(
  'an attempt that could be looked up ends with a lease that cannot be renewed (idempotency: %o)',
  async (idempotency) => {
    const client = { idempotency, reconcile: { check: () => undefined }, onSettled: vi.fn() };
    const { outbox, store } = await setUp({ count: 1, client, options: { lease: 3000 } }, hang);
    store.entries.renew = () => Promise.reject(new Error('Down.'));
    onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
    outbox.start();
    await pass(3000);
    expect(client.onSettled.mock.calls).toMatchObject([[{ error: { name: 'AbortError' } }]]);
  },
);

test('beside hung scopes, a healthy one still has all of `concurrency` for its backlog', async () => {
  const { outbox, add, delivered } = await setUp({ count: 100, scopes: 20 }, (index) =>
    index < 100 ? hang() : after(100).then(() => status(204)),
  );
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  outbox.start();
  await pass(5000);
  for (const index of range(80)) await add(100 + index, 'healthy');
  await pass(1200, 50);
  expect(delivered).toHaveLength(80);
});

test('however many scopes hang, a worker has at most 256 sends', async () => {
  const client = { timeout: 10 * MINUTE, deadline: 10 * MINUTE };
  const { outbox, sent } = await setUp(
    { count: 400, scopes: 400, options: { concurrency: 64 }, client },
    hang,
  );
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  outbox.start();
  await pass(10_000, 1000);
  expect(sent).toHaveLength(256);
});

test('after 40 scopes have failed for two minutes, a healthy one is sent at once', async () => {
  const { outbox, add, delivered } = await setUp({ count: 80, scopes: 40 }, (index) =>
    status(index < 80 ? 503 : 204),
  );
  outbox.start();
  await pass(2 * MINUTE, 2000);
  await add(80, 'healthy');
  await advance(1000);
  expect(delivered).toMatchObject([{ scope: 'healthy' }]);
});

test('an entry that is added behind 20 that always fail goes at once, however long they have failed', async () => {
  const { outbox, add, delivered } = await setUp({ count: 20 }, (index) => status(index < 99 ? 500 : 204));
  outbox.start();
  await pass(10 * MINUTE, 5000);
  await add(98);
  await advance(1000);
  await add(99);
  await pass(2000);
  expect(delivered).toHaveLength(1);
});

test.each([
  ['its own scope', { scopes: undefined }, 1500],
  ['all scopes', {}, 6500],
])('a worker for %s sees a pause that was ended elsewhere', async (_name, options, ms) => {
  let limited = true;
  const { store, outbox, delivered } = await setUp({ count: 20, options, client: { scope: '0' } }, () =>
    status(limited ? 503 : 204, { 'retry-after': '3600' }),
  );
  outbox.start();
  await pass(MINUTE, 5000);
  limited = false;
  await workerOn(store).outbox.scope('0').resume();
  await pass(ms);
  expect(delivered).toHaveLength(20);
});
