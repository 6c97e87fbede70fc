import { AWKWARD_NAMES, intent, OTHER_OWNER, OWNER } from './samples.js';

const insert = (intents, record, owner = OWNER) => intents.swap(owner, record.name, undefined, record);
const namesOf = async (intents, owner = OWNER) => (await intents.list(owner)).map(({ name }) => name).sort();

export const intentCases = {
  async 'a new store holds no intents'({ expect, open }) {
    const { intents } = await open();
    expect(await intents.get(OWNER, 'pay')).toBe(undefined);
    expect(await intents.list(OWNER)).toEqual([]);
    expect(await intents.prune(OWNER, Date.now(), 1)).toBe(0);
  },

  async 'an intent comes back whole, on another connection too'({ expect, open }) {
    expect(await insert((await open()).intents, intent('pay'))).toBe(true);
    const { intents } = await open();
    expect(await intents.get(OWNER, 'pay')).toEqual(intent('pay'));
    expect(await intents.list(OWNER)).toEqual([intent('pay')]);
  },

  async 'an intent is replaced or deleted only while it is as expected'({ expect, open }) {
    const { intents } = await open();
    const stored = intent('pay');
    const next = intent('pay', { key: 'next', fingerprint: 'g', state: 'done', uses: 2, createdAt: 5 });
    expect(await intents.swap(OWNER, 'pay', stored, next)).toBe(false);
    await insert(intents, stored);

    const stale = [{ version: 2 }, { key: 'other' }, { state: 'done' }, { uses: 2 }];
    for (const expected of [undefined, ...stale.map((members) => intent('pay', members))]) {
      expect(await intents.swap(OWNER, 'pay', expected, next)).toBe(false);
      expect(await intents.swap(OWNER, 'pay', expected, undefined)).toBe(false);
    }
    expect(await intents.get(OWNER, 'pay')).toEqual(stored);

    expect(await intents.swap(OWNER, 'pay', stored, next)).toBe(true);
    expect(await intents.get(OWNER, 'pay')).toEqual(next);
    expect(await intents.swap(OWNER, 'pay', next, undefined)).toBe(true);
    expect(await intents.get(OWNER, 'pay')).toBe(undefined);
  },

  async 'swapping no intent for none says whether there is none'({ expect, open }) {
    const { intents } = await open();
    expect(await intents.swap(OWNER, 'pay', undefined, undefined)).toBe(true);
    expect(await intents.list(OWNER)).toEqual([]);
  },

  async 'of rivals for one intent, exactly one wins each swap'({ expect, open }) {
    const rivals = await Promise.all(Array.from({ length: 6 }, () => open()));
    let stored;
    for (const uses of [1, 2]) {
      const offer = (index) => intent('pay', { key: `key-${index}`, uses });
      const won = await Promise.all(
        rivals.map(({ intents }, index) => intents.swap(OWNER, 'pay', stored, offer(index))),
      );
      expect(won.filter(Boolean).length).toBe(1);
      stored = await rivals[0].intents.get(OWNER, 'pay');
      expect(stored).toEqual(offer(won.indexOf(true)));
    }
  },

  async 'owners cannot see or change each other’s intents'({ expect, open }) {
    const { intents } = await open();
    const done = intent('pay', { state: 'done' });
    await insert(intents, done, OTHER_OWNER);
    expect(await intents.get(OWNER, 'pay')).toBe(undefined);
    expect(await intents.list(OWNER)).toEqual([]);
    expect(await intents.swap(OWNER, 'pay', done, undefined)).toBe(false);
    expect(await insert(intents, { ...done, key: 'own' })).toBe(true);
    expect(await intents.prune(OWNER, done.createdAt, 1)).toBe(1);
    expect(await intents.list(OTHER_OWNER)).toEqual([done]);
  },

  async 'any text names an intent of its own'({ expect, open }) {
    const { intents } = await open();
    for (const name of AWKWARD_NAMES) expect(await insert(intents, intent(name))).toBe(true);
    for (const name of AWKWARD_NAMES) expect(await intents.get(OWNER, name)).toEqual(intent(name));
    expect(await namesOf(intents)).toEqual([...AWKWARD_NAMES].sort());
  },

  async 'pruning spares intents that are pending, recent or of a later format'({ expect, open }) {
    const { intents } = await open();
    await insert(intents, intent('old', { state: 'done', createdAt: 99 }));
    await insert(intents, intent('edge', { state: 'done', createdAt: 100 }));
    await insert(intents, intent('recent', { state: 'done', createdAt: 101 }));
    await insert(intents, intent('pending', { createdAt: 1 }));
    await insert(intents, intent('later', { state: 'done', createdAt: 1, version: 2 }));
    expect(await intents.prune(OWNER, 100, 1)).toBe(2);
    expect(await namesOf(intents)).toEqual(['later', 'pending', 'recent']);
  },

  async 'listing and pruning by a prefix cover every owner that begins with it'({ expect, open }) {
    const { intents } = await open();
    const stranger = OWNER.replace('/v1', '/v10');
    for (const owner of [OWNER, OTHER_OWNER, stranger])
      await insert(intents, intent('old', { state: 'done', createdAt: 1 }), owner);
    await insert(intents, intent('pending', { createdAt: 1 }));
    expect((await intents.list({ prefix: '["https://api.test/v1",' })).length).toBe(3);
    expect(await intents.prune({ prefix: '["https://api.test/v1",' }, 100, 1)).toBe(2);
    expect(await namesOf(intents)).toEqual(['pending']);
    expect(await namesOf(intents, OTHER_OWNER)).toEqual([]);
    expect(await namesOf(intents, stranger)).toEqual(['old']);
  },

  async 'pruning takes an intent with no uses on the same terms as one that is done'({ expect, open }) {
    const { intents } = await open();
    await insert(intents, intent('old', { uses: 0, createdAt: 100 }));
    await insert(intents, intent('recent', { uses: 0, createdAt: 101 }));
    await insert(intents, intent('later', { uses: 0, createdAt: 1, version: 2 }));
    expect(await intents.prune(OWNER, 100, 1)).toBe(1);
    expect(await namesOf(intents)).toEqual(['later', 'recent']);
  },
};
