import { HOUR, idsOf, queueOf } from './samples.js';

const prefix = '["https://api.test/é_%",';
const ownerOf = (scope) => `${prefix}"${scope}"]`;
const STRANGERS = ['["https://api.test/éx%","a"]', '["https://api.test/é_%/","a"]', '["https://a.test","a"]'];

/** Every page of the owners that have an entry due. */
async function allDue({ entries }, limit, dueBy) {
  const found = [];
  for (let page; !page || page.length === limit; found.push(...page))
    page = await entries.dueOwners({ prefix, after: found.at(-1) ?? '', limit, dueBy });
  return found.sort();
}

/** SQL finds the owners in one way when few entries are due, and in another when many are. */
const dueOwnersCase =
  (backlog) =>
  async ({ expect, open }) => {
    const store = await open();
    const of = (scope) => queueOf(store, ownerOf(scope));
    expect(await allDue(store, 2)).toEqual([]);
    await of('b').addAll(Array.from({ length: backlog }, (_, index) => `${index}`));
    for (const scope of ['a', 'B', 'c', 'claimed', 'd', 'parked']) await of(scope).add('x');
    for (const owner of STRANGERS) await queueOf(store, owner).add('x');
    await of('claimed').claim();
    await of('parked').update('x', 'added', { reason: 'rejected' });

    const due = ['B', 'a', 'b', 'c', 'd'].map(ownerOf);
    for (const limit of [1, 2, 5, 100]) expect(await allDue(store, limit)).toEqual(due);
    const later = (await store.entries.now()) + 2 * HOUR;
    expect(await allDue(store, 2, later)).toEqual([...due, ownerOf('claimed')].sort());
  };

export const ownerCases = {
  'the owners with an entry due are found a page at a time': dueOwnersCase(2),
  'a backlog hides no other owner that has an entry due': dueOwnersCase(120),

  async 'entries are listed and counted for all owners under a prefix'({ expect, open }) {
    const store = await open();
    const all = queueOf(store, { prefix });
    expect(await store.entries.count({ prefix })).toEqual({
      pending: 0,
      parked: 0,
      byReason: {},
      oldestAddedAt: undefined,
    });
    for (const owner of STRANGERS) await queueOf(store, owner).add('x');
    for (const [scope, id] of ['b1', 'a2', 'b3']) {
      await all.pass(await all.now());
      await queueOf(store, ownerOf(scope)).add(id);
    }
    await queueOf(store, ownerOf('b')).update('1', 'added', { reason: 'rejected' });

    const listed = await all.list();
    expect(listed.map(({ owner }) => owner)).toEqual(['b', 'a', 'b'].map(ownerOf));
    expect(idsOf(await all.list('pending', 1))).toEqual(['2']);
    expect(idsOf(await all.list(undefined, 5, { after: listed[0].cursor }))).toEqual(['2', '3']);
    const [first, second] = listed.map(({ addedAt }) => addedAt);
    expect(await store.entries.count({ prefix })).toEqual({
      pending: 2,
      parked: 1,
      byReason: { rejected: 1 },
      oldestAddedAt: first,
      oldestDueAt: second,
    });
    expect(await store.entries.count(ownerOf('a'))).toEqual({
      pending: 1,
      parked: 0,
      byReason: {},
      oldestAddedAt: second,
      oldestDueAt: second,
    });
  },
};
