import 'fake-indexeddb/auto';
import { randomUUID } from 'node:crypto';
import { memoryStore } from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { outboxOn, PATIENTLY, pretendBrowser, settle } from './setup.js';

// What outboxes in several tabs do. The browser suite plays the same in real tabs.

beforeEach(() => void pretendBrowser());
afterEach(() => void vi.unstubAllGlobals());

const fetch = async () => new Response(null, { status: 204 });

/** Ann's tab has an entry, and then Bob's starts. */
async function signInBoth(options = {}, client = {}) {
  const store = memoryStore();
  const [ann, bob] = ['ann', 'bob'].map((scope) => outboxOn(store, options, { fetch, scope, ...client }));
  for (const { outbox } of [ann, bob]) {
    outbox.start();
    await settle();
    await outbox.stop();
  }
  for (const { outbox } of [ann, bob]) await outbox.add('POST', 'notes');
  return { ann, bob };
}

test.each([
  ['no credentials', {}],
  ['a CSRF header', { headers: { 'x-csrf-token': 'abc' } }],
  ['auth', { auth: () => 'Bearer whoever-is-signed-in' }],
  ['a key in a header', { headers: { 'x-api-key': 'secret' } }],
])('with %s, only the scope that started last sends, and the other is told once', async (_name, client) => {
  const { ann, bob } = await signInBoth({}, client);
  for (const _flush of [1, 2]) expect((await ann.outbox.flush({ now: true })).delivered).toBe(0);
  expect(await ann.outbox.list()).toMatchObject([{ attempts: 0, outcome: 'not-applied' }]);
  expect(ann.errors.map(({ message }) => message)).toEqual([expect.stringContaining('"ann" is held')]);
  expect([(await bob.outbox.flush()).delivered, bob.errors]).toEqual([1, []]);

  ann.outbox.start();
  await vi.waitFor(() => expect(ann.delivered).toHaveLength(1), PATIENTLY);
});

test.each([
  ['canSend', { canSend: () => true }],
  ["scopes: 'all'", { scopes: 'all' }],
])('with %s, an earlier scope goes on sending', async (_name, options) => {
  const { ann } = await signInBoth(options);
  await ann.outbox.flush();
  expect([ann.delivered[0].scope, ann.errors]).toEqual(['ann', []]);
});

test('subscribe hears of a change in another tab, and once of its own', async () => {
  const name = randomUUID();
  const [here, there] = [outboxOn(indexedDbStore(name)).outbox, outboxOn(indexedDbStore(name)).outbox];
  const [own, other] = [vi.fn(), vi.fn()];
  onTestFinished(here.subscribe(own));
  onTestFinished(there.subscribe(other));
  await here.add('POST', 'notes');
  await vi.waitFor(() => expect(other).toHaveBeenCalledTimes(1), PATIENTLY);
  await settle();
  expect(own).toHaveBeenCalledTimes(1);
});

test('another tab of the same scope gets a delivery’s data, and one of another scope nothing', async () => {
  const name = randomUUID();
  const saved = async () => Response.json({ id: 7 });
  const here = outboxOn(indexedDbStore(name), {}, { fetch: saved }).outbox;
  const [same, other] = [[], []];
  onTestFinished(outboxOn(indexedDbStore(name)).outbox.subscribe((changes) => same.push(...changes)));
  const stranger = outboxOn(indexedDbStore(name), {}, { scope: 'bob' }).outbox;
  onTestFinished(stranger.subscribe((changes) => other.push(...changes)));
  await here.add('POST', 'notes', { id: 'a', meta: 'draft' });
  await here.flush();
  const delivery = { type: 'delivered', id: 'a', meta: 'draft', data: { id: 7 } };
  await vi.waitFor(() => expect(same.at(-1)).toEqual(delivery), PATIENTLY);
  expect(other).toEqual([]);
});

test('a check is not believed if another account has signed in meanwhile', async () => {
  const store = memoryStore();
  const lost = vi.fn(() => Promise.reject(new TypeError('fetch failed')));
  async function check() {
    outboxOn(store, {}, { scope: 'bob' }).outbox.start();
    await settle();
    return { outcome: 'not-applied' };
  }
  const { outbox } = outboxOn(
    store,
    {},
    { fetch: lost, idempotency: false, reconcile: { within: 0, check } },
  );
  const id = await outbox.add('POST', 'notes');
  await outbox.flush();
  expect([(await outbox.get(id)).outcome, lost.mock.calls.length]).toEqual(['unknown', 1]);
});

test('an entry is taken over once the lock of the tab that claimed it is gone, and no sooner', async () => {
  const held = new Set<string>();
  const locks = {
    async request(name, work) {
      held.add(name);
      await work();
      held.delete(name);
    },
    query: async () => ({ held: [...held].map((name) => ({ name })) }),
  };
  vi.stubGlobal('navigator', { locks });
  const name = randomUUID();
  const hang = vi.fn(() => new Promise(() => {}));
  const closing = outboxOn(indexedDbStore(name), {}, { fetch: hang }).outbox;
  const flushElsewhere = () => outboxOn(indexedDbStore(name), {}, { fetch }).outbox.flush();
  await closing.add('POST', 'notes');
  closing.start();
  await vi.waitFor(() => expect(hang).toHaveBeenCalled(), PATIENTLY);
  expect((await flushElsewhere()).delivered).toBe(0);

  held.clear();
  expect([(await flushElsewhere()).delivered, held.size]).toEqual([1, 0]);
  await closing.stop({ signal: AbortSignal.abort() });
});
