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
  ['an auth that gives only a CSRF header', { auth: () => ({ 'x-xsrf-token': 'abc' }) }],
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
  ['auth', {}, { auth: ({ scope }) => `Bearer ${scope}` }],
  ['a key in a header', {}, { headers: { 'x-api-key': 'secret' } }],
  ['a key in the base URL', {}, { baseUrl: 'https://api.test/v1?api_key=secret' }],
  ['canSend', { canSend: () => true }, {}],
])('with %s, an earlier scope goes on sending', async (_name, options, client) => {
  const { ann } = await signInBoth(options, client);
  expect([(await ann.outbox.flush()).delivered, ann.errors]).toEqual([1, []]);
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
