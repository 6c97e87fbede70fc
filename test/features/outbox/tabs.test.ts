import 'fake-indexeddb/auto';
import { randomUUID } from 'node:crypto';
import { indexedDbStore } from 'surefetch/indexeddb';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { outboxOn, PATIENTLY, pretendBrowser, settle } from './setup.js';

// What outboxes in several tabs do. The browser suite plays the same in real tabs.

beforeEach(() => void pretendBrowser());
afterEach(() => void vi.unstubAllGlobals());

const fetch = async () => new Response(null, { status: 204 });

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
