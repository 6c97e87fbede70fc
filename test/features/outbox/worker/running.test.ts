import { memoryStore } from 'surefetch';
import { expect, test, vi } from 'vitest';
import { HOUR, queueOf } from '../../../stores/samples.js';
import { advance, createGate, elapse, outboxOn, settle, useFakeClock, withEntries } from '../setup.js';

useFakeClock();

const noContent = async () => new Response(null, { status: 204 });

function setUp({ store = memoryStore(), options = {}, client = {}, respond = noContent } = {}) {
  const fetch = vi.fn(respond);
  const limits = { timeout: Infinity, deadline: Infinity, idleTimeout: Infinity };
  return { store, fetch, ...outboxOn(store, options, { fetch, ...limits, ...client }) };
}

test('a started outbox sends at once and on add, without waiting for its timer', async () => {
  const { outbox, fetch } = setUp();
  await outbox.add('POST', 'before');
  outbox.start();
  await settle();
  expect(fetch).toHaveBeenCalledTimes(1);
  await outbox.add('POST', 'after');
  await settle();
  expect(fetch).toHaveBeenCalledTimes(2);
});

test('its timer finds what another process has added', async () => {
  const { store, outbox, delivered } = setUp();
  outbox.start();
  await settle();
  await outboxOn(store).outbox.add('POST', 'payments');
  await advance(2000);
  expect(delivered).toHaveLength(1);
});

test('a short backoff is waited for, and no longer', async () => {
  const { outbox, fetch } = setUp({ client: { retry: { limit: 0, baseDelay: 100 } } });
  fetch.mockResolvedValueOnce(new Response(null, { status: 503 }));
  await outbox.add('POST', 'payments');
  outbox.start();
  await advance(49);
  expect(fetch).toHaveBeenCalledTimes(1);
  await advance(52);
  expect(fetch).toHaveBeenCalledTimes(2);
});

test('offline nothing is attempted, and reconnecting sends at once', async () => {
  const page = new EventTarget();
  vi.stubGlobal('addEventListener', page.addEventListener.bind(page));
  vi.stubGlobal('navigator', { onLine: false });
  const { outbox, fetch } = setUp();
  await outbox.add('POST', 'payments');
  expect(await outbox.flush()).toEqual({ delivered: 0, pending: 1, parked: 0 });
  outbox.start();
  await advance(5000);
  expect(await outbox.list()).toMatchObject([{ attempts: 0, outcome: 'not-applied' }]);

  vi.stubGlobal('navigator', { onLine: true });
  page.dispatchEvent(new Event('online'));
  await settle();
  expect(fetch).toHaveBeenCalledTimes(1);
});

test('an idle outbox asks its store at most once a second, and a stopped one holds no timer', async () => {
  const store = memoryStore();
  const spies = Object.keys(store.entries).map((method) => vi.spyOn(store.entries, method));
  const { outbox } = setUp({ store });
  expect(vi.getTimerCount()).toBe(0);
  outbox.start();
  outbox.start();
  await advance(60_000);
  expect(spies.flatMap(({ mock }) => mock.calls).length).toBeLessThanOrEqual(60);
  await outbox.stop();
  expect(vi.getTimerCount()).toBe(0);
});

test('no more than `concurrency` are sent at once, and stop lets them finish', async () => {
  const gate = createGate();
  const { outbox, fetch } = setUp({ options: { concurrency: 3 }, respond: gate.before(noContent) });
  for (const path of 'abcde') await outbox.add('POST', path);
  outbox.start();
  const flushed = outbox.flush();
  await settle();
  const stopped = vi.fn();
  void outbox.stop().then(stopped);
  await settle();
  expect(stopped).not.toHaveBeenCalled();

  gate.open();
  expect(await flushed).toEqual({ delivered: 3, pending: 2, parked: 0 });
  await settle();
  expect([stopped.mock.calls.length, fetch.mock.calls.length, vi.getTimerCount()]).toEqual([1, 3, 0]);
  expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
});

test('a flush waits for an entry that is due while later ones hold its scope’s slots', async () => {
  const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const store = memoryStore();
  const remove = (...given) => after(10).then(() => store.entries.remove(...given));
  const { outbox, delivered } = setUp({
    store: withEntries(store, { remove }),
    options: { scopes: 'all', concurrency: 4 },
    respond: ({ url }) => after(url.endsWith('later') ? 2000 : 200).then(noContent),
  });
  for (const id of ['first', 'second']) await outbox.add('POST', id, { id, lane: 'lane' });
  outbox.start();
  const flushed = outbox.flush().then(() => delivered.map(({ id }) => id));
  await advance(50);
  for (let index = 0; index < 3; index++) await outbox.add('POST', 'later');
  for (let step = 0; step < 80; step++) await advance(50);
  expect(await flushed).toEqual(expect.arrayContaining(['first', 'second']));
});

test('a flush in an outage tries each entry once, even with no backoff', async () => {
  const respond = async () => new Response(null, { status: 503 });
  const { outbox, fetch } = setUp({ respond, client: { retry: { limit: 0, baseDelay: 0 } } });
  for (const path of 'abcdefghij') await outbox.add('POST', path);
  expect(await outbox.flush()).toEqual({ delivered: 0, pending: 10, parked: 0 });
  expect(fetch).toHaveBeenCalledTimes(10);
});

test('a send that outlasts its lease renews it, though the store fails once', async () => {
  const gate = createGate();
  const store = memoryStore();
  const renew = vi.fn(store.entries.renew).mockRejectedValueOnce(new Error('Down.'));
  const { outbox } = setUp({ store: withEntries(store, { renew }), respond: gate.before(noContent) });
  await outbox.add('POST', 'payments');
  const flushed = outbox.flush();
  for (let seconds = 0; seconds < 300; seconds += 30) {
    await advance(30_000);
    expect(await queueOf(store).claimIds()).toEqual([]);
  }
  gate.open();
  expect((await flushed).delivered).toBe(1);
});

test('a renewal that hangs is not repeated, and does not keep another lease from being renewed', async () => {
  const gate = createGate();
  const store = memoryStore();
  const renew = vi.fn((owner, id, ...rest) =>
    id === 'stuck' ? new Promise(() => {}) : store.entries.renew(owner, id, ...rest),
  );
  const { outbox } = setUp({ store: withEntries(store, { renew }), respond: gate.before(noContent) });
  for (const id of ['stuck', 'renewed']) await outbox.add('POST', 'payments', { id });
  const flushed = outbox.flush();
  await advance(110_000);
  expect(await queueOf(store).claimIds()).toEqual(['stuck']);
  expect(renew.mock.calls.filter(([, id]) => id === 'stuck')).toHaveLength(1);
  gate.open();
  expect((await flushed).delivered).toBe(1);
});

test('a worker that wakes past its lease sends nothing', async () => {
  const gate = createGate();
  const { outbox, fetch } = setUp({ client: { auth: () => gate.wait().then(() => 'Bearer token') } });
  await outbox.add('PUT', 'notes/1');
  const flushed = outbox.flush();
  await gate.reached;
  vi.setSystemTime(Date.now() + HOUR);
  gate.open();
  expect(await flushed).toEqual({ delivered: 0, pending: 1, parked: 0 });
  expect(fetch).not.toHaveBeenCalled();
});

test.each([
  ['with a key', {}],
  ['with no key', { idempotency: false }],
])('a lease that is shorter than a claim takes is reported once, for entries %s', async (_name, client) => {
  const store = memoryStore();
  let claimMs = 80;
  async function claim(...given) {
    const claimed = await store.entries.claim(...given);
    await new Promise((resolve) => setTimeout(resolve, claimMs));
    return claimed;
  }
  const { outbox, fetch, errors } = setUp({
    store: withEntries(store, { claim }),
    options: { lease: 50 },
    client,
  });
  for (const path of 'abc') await outbox.add('POST', path);
  outbox.start();
  await advance(5500);
  expect(fetch).not.toHaveBeenCalled();
  expect(errors).toMatchObject([{ message: expect.stringContaining('lease of 50 ms') }]);
  claimMs = 1;
  await advance(1500);
  expect(fetch).toHaveBeenCalledTimes(3);
});

test.each([
  ['with a key', {}],
  ['with no key', { idempotency: false }],
])('a lease that runs out during auth is reported once, for entries %s', async (_name, client) => {
  let blocksMs = 80;
  function auth() {
    vi.setSystemTime(Date.now() + blocksMs);
    return 'Bearer token';
  }
  const { outbox, fetch, errors } = setUp({ options: { lease: 50 }, client: { ...client, auth } });
  await outbox.add('POST', 'payments');
  outbox.start();
  await advance(1500);
  expect(fetch).not.toHaveBeenCalled();
  expect(errors).toMatchObject([{ message: expect.stringContaining('lease of 50 ms') }]);
  blocksMs = 0;
  await advance(1500);
  expect([fetch.mock.calls.length, errors.length]).toEqual([1, 1]);
});

test('a send is aborted once its entry turns out to be discarded', async () => {
  const { outbox, fetch } = setUp({ respond: () => new Promise(() => {}) });
  const id = await outbox.add('POST', 'payments');
  const flushed = outbox.flush();
  await settle();
  await outbox.discard(id);
  await advance(20_000);
  expect(await flushed).toEqual({ delivered: 0, pending: 0, parked: 0 });
  expect(fetch.mock.calls[0][0].signal.aborted).toBe(true);
});

test.each(['claim', 'remove'])(
  'a store whose %s fails rejects a flush, and a started outbox goes on',
  async (method) => {
    const store = memoryStore();
    const down = new Error('Down.');
    vi.spyOn(store.entries, method).mockRejectedValueOnce(down).mockRejectedValueOnce(down);
    const { outbox, errors } = setUp({ store });
    await outbox.add('POST', 'payments');
    await expect(outbox.flush()).rejects.toBe(down);
    outbox.start();
    for (const _round of [1, 2]) {
      await elapse(store);
      await advance(2000);
    }
    expect(errors).toEqual([down]);
    expect(await outbox.list()).toEqual([]);
  },
);

test('an onParked that throws leaves the entry parked', async () => {
  const respond = async () => new Response(null, { status: 400 });
  const { outbox } = setUp({ respond, options: { onParked: () => Promise.reject(new Error('A bug.')) } });
  await outbox.add('POST', 'payments');
  expect(await outbox.flush()).toEqual({ delivered: 0, pending: 0, parked: 1 });
});

test.each([
  ['a flush', (outbox) => outbox.flush()],
  ['a started outbox', (outbox) => outbox.start()],
])('once the clock is set back, %s parks what is in doubt and sends the rest', async (_name, run) => {
  const { outbox, fetch, parked } = setUp();
  fetch.mockRejectedValueOnce(new TypeError('fetch failed'));
  await outbox.add('POST', 'lost', { id: 'lost' });
  await outbox.flush();
  for (const path of ['first', 'second']) await outbox.add('POST', path, { lane: 'lane' });
  vi.setSystemTime(Date.now() - 48 * HOUR);
  for (const _round of [1, 2]) {
    await run(outbox);
    await advance(2000);
  }
  expect(parked).toMatchObject([{ id: 'lost', reason: 'expired' }]);
  expect(fetch.mock.calls.map(([{ url }]) => url.split('/').at(-1))).toEqual(['lost', 'first', 'second']);
});

const claimedOf = async (outbox) => (await outbox.list()).filter(({ sending }) => sending).length;

test('no more is claimed than there are slots, however quick the sends and slow the deletes', async () => {
  const store = memoryStore();
  const remove = (...given) =>
    new Promise((resolve) => setTimeout(resolve, 10)).then(() => store.entries.remove(...given));
  const { outbox, delivered } = setUp({ store: withEntries(store, { remove }) });
  for (let index = 0; index < 300; index++) await outbox.add('POST', 'payments');
  outbox.start();
  for (let step = 0; step < 20; step++) {
    await advance(10);
    expect(await claimedOf(outbox)).toBe(8);
  }
  expect(delivered.length).toBeGreaterThan(100);
  await Promise.all([outbox.stop(), advance(10)]);
});

test('only the entries that have a slot are in doubt', async () => {
  const gate = createGate();
  const { outbox } = setUp({ client: { idempotency: false }, respond: gate.before(noContent) });
  for (let index = 0; index < 30; index++) await outbox.add('POST', 'issues');
  const flushed = outbox.flush();
  await settle();
  expect((await outbox.list()).filter(({ outcome }) => outcome === 'unknown')).toHaveLength(8);
  gate.open();
  expect((await flushed).delivered).toBe(30);
});

test('an attempt with no key does not outlive a lease that cannot be renewed', async () => {
  const store = memoryStore();
  const { outbox, fetch } = setUp({
    store: withEntries(store, { renew: () => Promise.reject(new Error('Down.')) }),
    client: { idempotency: false },
    respond: () => new Promise(() => {}),
  });
  await outbox.add('POST', 'issues');
  const flushed = outbox.flush();
  await advance(59_000);
  expect(fetch.mock.calls[0][0].signal.aborted).toBe(false);
  await advance(1000);
  expect(fetch.mock.calls[0][0].signal.aborted).toBe(true);
  await flushed;
  expect(await outbox.list()).toMatchObject([{ outcome: 'unknown' }]);
});

test('a started outbox sends an entry once its runAt has come, with a key that has not aged', async () => {
  const { outbox, fetch, delivered } = setUp();
  fetch.mockRejectedValueOnce(new TypeError('fetch failed'));
  await outbox.add('POST', 'reminders', { runAt: Date.now() + 72 * HOUR, intent: 'remind' });
  outbox.start();
  vi.setSystemTime(Date.now() + 72 * HOUR - 5000);
  await advance(4999);
  expect(fetch).not.toHaveBeenCalled();
  await advance(1300);
  await outbox.flush({ now: true });
  expect([fetch.mock.calls.length, delivered.length]).toEqual([2, 1]);
});

test('a 409 that outlasts the deadline parks its entry, and one that passes does not', async () => {
  const respond = async ({ url }) =>
    new Response(null, { status: url.endsWith('busy') && Date.now() > endsAt ? 204 : 409 });
  const endsAt = Date.now() + 30_000;
  const { outbox, parked, delivered } = setUp({ respond, client: { retry: {}, deadline: 60_000 } });
  for (const id of ['conflict', 'busy']) await outbox.add('PATCH', id, { id });
  outbox.start();
  for (let seconds = 0; seconds < 58; seconds++) await advance(1000);
  expect([delivered, parked]).toMatchObject([[{ id: 'busy' }], []]);
  for (let seconds = 0; seconds < 15; seconds++) await advance(1000);
  expect(parked).toMatchObject([{ id: 'conflict', reason: 'rejected', error: { status: 409 } }]);
});

test('a large body gets the time that a slow link needs, unless the entry states a timeout', async () => {
  const respond = () => new Promise((resolve) => setTimeout(resolve, 40_000)).then(noContent);
  const { outbox, delivered } = outboxOn(memoryStore(), {}, { fetch: respond });
  const body = new Uint8Array(4_000_000);
  await outbox.add('POST', 'photos', { id: 'grown', body });
  await outbox.add('POST', 'photos', { id: 'stated', body, timeout: 30_000 });
  const flushed = outbox.flush();
  await advance(41_000);
  expect([(await flushed).pending, delivered]).toMatchObject([1, [{ id: 'grown' }]]);
});

test.each([
  ['breaks', (controller) => controller.error(new TypeError('terminated'))],
  ['never ends', () => {}],
])('as text, a 200 whose body %s is a delivery, and is not sent again', async (_, start) => {
  const respond = vi.fn(async () => new Response(new ReadableStream({ start })));
  const { outbox, delivered } = setUp({
    respond,
    client: { retry: { limit: 3, baseDelay: 0 }, timeout: 1000 },
  });
  await outbox.add('POST', 'hook', { as: 'text' });
  outbox.start();
  for (let seconds = 0; seconds < 10; seconds++) await advance(1000);
  expect([delivered.length, respond.mock.calls.length]).toEqual([1, 1]);
});
