import { HOUR, idsOf, OTHER_OWNER, OWNER, queueOf } from './samples.js';

/** The ids on each page, up to the first that is empty. */
async function pagesOf(queue, state, limit, reason) {
  const pages = [];
  for (let after; ; ) {
    const page = await queue.list(state, limit, { reason, after });
    if (page.length === 0) return pages;
    pages.push(idsOf(page).join(''));
    after = page.at(-1).cursor;
  }
}

/** Twelve entries among another owner's, so that their numbers have gaps and differ in length. */
async function mixedQueue(store) {
  const [queue, other] = [queueOf(store), queueOf(store, OTHER_OWNER)];
  for (const id of 'lkjihgfedcba') {
    await queue.add(id);
    await other.add(id);
  }
  for (const id of 'aeik') await queue.update(id, 'added', { reason: 'rejected' });
  for (const id of 'bj') await queue.update(id, 'added', { reason: 'expired' });
  for (const [n, id] of [...'chl'].entries()) await queue.update(id, 'added', { delayMs: (n + 1) * HOUR });
  await other.update('a', 'added', { reason: 'expired' });
  return queue;
}

export const listCases = {
  async 'entries are listed a page at a time, by state and by reason'({ expect, open }) {
    const queue = await mixedQueue(await open());
    expect(await pagesOf(queue, undefined, 5)).toEqual(['lkjih', 'gfedc', 'ba']);
    expect(await pagesOf(queue, 'pending', 4)).toEqual(['lhgf', 'dc']);
    expect(await pagesOf(queue, 'parked', 3)).toEqual(['kji', 'eba']);
    expect(await pagesOf(queue, 'delayed', 2)).toEqual(['lh', 'c']);
    expect(await pagesOf(queue, 'parked', 3, 'rejected')).toEqual(['kie', 'a']);
    expect(await pagesOf(queue, undefined, 1, 'expired')).toEqual(['j', 'b']);
    expect(await pagesOf(queue, 'pending', 1, 'expired')).toEqual([]);
    expect(await pagesOf(queue, 'parked', 1, "' OR true --")).toEqual([]);
  },

  async 'a cursor works on another connection, and once its entry is gone'({ expect, open }) {
    const [queue, later] = [queueOf(await open()), queueOf(await open())];
    await queue.addAll(['a', 'b', 'c']);
    const after = (await queue.list())[1].cursor;
    await queue.remove('b');
    expect(idsOf(await later.list(undefined, 5, { after }))).toEqual(['c']);
    await queue.remove('a');
    await queue.remove('c');
    await later.add('d');
    expect(idsOf(await later.list(undefined, 5, { after }))).toEqual(['d']);
  },

  async 'what is not a cursor is refused'({ expect, open }) {
    const queue = queueOf(await open());
    for (const after of ['', 'an-id', '-1', '1.5', '1 OR true', '9'.repeat(30), 1, null]) {
      const error = await queue.list(undefined, 5, { after }).catch((reason) => reason);
      expect(error instanceof TypeError && error.message.startsWith('after must be')).toBe(true);
    }
  },

  async 'delayed entries are listed in the order added, whenever they come due'({ expect, open }) {
    const queue = queueOf(await open());
    const now = await queue.now();
    for (const [id, hours] of Object.entries({ a: 3, b: 1, c: 0, d: 2, e: 1 }))
      await queue.add(id, { notBefore: now + hours * HOUR });
    expect(await pagesOf(queue, 'delayed', 3)).toEqual(['abd', 'e']);
  },

  async 'a token prefix leaves out no entry that has it'({ expect, open }) {
    const queue = queueOf(await open());
    for (const token of ['wait:1', 'other', 'wait:2']) await queue.add(token, { token });
    const listed = idsOf(await queue.list(undefined, 5, { tokenPrefix: 'wait:' }));
    expect(listed.filter((id) => id !== 'other')).toEqual(['wait:1', 'wait:2']);
  },

  async 'the oldest due time ignores entries that are parked, claimed, scheduled or behind another'({
    expect,
    open,
  }) {
    const store = await open();
    const queue = queueOf(store);
    const oldestDueAt = async () => (await store.entries.count(OWNER)).oldestDueAt;
    await queue.addAll(['claimed', 'behind'], 'lane');
    await queue.claim();
    await queue.add('scheduled', { notBefore: (await queue.now()) + HOUR });
    await queue.addAll(['parked', 'unreported']);
    await queue.update('parked', 'added', { reason: 'rejected' });
    await queue.update('unreported', 'added', { reason: 'rejected', unreported: true, delayUntil: 1000 });
    await queueOf(store, OTHER_OWNER).add('of another');
    expect(await oldestDueAt()).toBe(undefined);

    await queue.addAll(['a', 'b']);
    await queue.update('a', 'added', { delayUntil: 3000 });
    await queue.update('b', 'added', { delayUntil: 2000 });
    expect(await oldestDueAt()).toBe(2000);
    await queue.remove('unreported');
    await queue.remove('b');
    expect(await oldestDueAt()).toBe(3000);
  },

  async 'the parked entries are counted by their reason'({ expect, open }) {
    const store = await open();
    const queue = await mixedQueue(store);
    const { pending, parked, byReason } = await store.entries.count(OWNER);
    expect({ pending, parked, byReason }).toEqual({
      pending: 6,
      parked: 6,
      byReason: { rejected: 4, expired: 2 },
    });
    await queue.remove('b');
    await queue.update('j', 'changed');
    expect((await store.entries.count(OWNER)).byReason).toEqual({ rejected: 4 });
  },
};
