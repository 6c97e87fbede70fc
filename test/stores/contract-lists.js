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
