import { AWKWARD_NAMES, entry, HOUR, idsOf, OTHER_OWNER, OWNER, queueOf } from './samples.js';

const UNTRIED = { owner: OWNER, reason: null, attempts: 0, doubtAt: null };

const timeless = ({ addedAt: _addedAt, dueAt: _dueAt, ...rest }) => rest;

export const entryCases = {
  async 'a new store holds no entries'({ expect, open }) {
    const queue = queueOf(await open());
    expect(await queue.claimIds()).toEqual([]);
    expect(await queue.get('a')).toBe(undefined);
    expect(await queue.list()).toEqual([]);
    expect(await queue.count()).toEqual({ pending: 0, parked: 0 });
    expect(await queue.remove('a')).toBe(false);
  },

  async 'an entry comes back whole, on another connection too'({ expect, open }) {
    const members = { lane: 'lane', body: Uint8Array.of(0, 255, 10) };
    const queue = queueOf(await open());
    const before = await queue.now();
    expect(await queueOf(await open()).add('a', members)).toBe(undefined);
    const { addedAt } = await queue.get('a');
    expect(before <= addedAt && addedAt <= (await queue.now())).toBe(true);
    const { body, ...summary } = { ...entry('a', members), ...UNTRIED, addedAt, dueAt: addedAt };
    expect(await queue.get('a')).toEqual({ ...summary, body });
    expect((await queue.list()).map(({ cursor: _cursor, ...listed }) => listed)).toEqual([summary]);
    expect((await queue.claim()).entries).toEqual([{ ...summary, body }]);
  },

  async 'a body keeps its bytes: none, empty, part of a buffer or large'({ expect, open }) {
    const queue = queueOf(await open());
    const small = { none: null, empty: new Uint8Array(), part: Uint8Array.of(1, 2, 3, 4).subarray(1, 3) };
    for (const [id, body] of Object.entries(small)) {
      await queue.add(id, { body });
      const stored = (await queue.get(id)).body;
      expect(stored && [...stored]).toEqual(body && [...body]);
    }
    const large = new Uint8Array(2 ** 20).map((_, index) => index % 251);
    await queue.add('large', { body: large });
    const { body } = await queue.get('large');
    expect(body.length === large.length && large.every((byte, index) => byte === body[index])).toBe(true);
  },

  async 'a store that keeps Blobs gives them back as Blobs, and any other gives bytes'({ expect, open }) {
    const store = await open();
    const queue = queueOf(store);
    const { keepsBlobs } = store.entries;
    const bodyOf = (text) =>
      keepsBlobs ? new Blob([text], { type: 'image/png' }) : new TextEncoder().encode(text);
    const read = async ({ body }) => (keepsBlobs ? [body.type, await body.text()] : [...body]);
    const [first, second] = [{ body: bodyOf('first') }, { body: bodyOf('second') }];
    await queue.add('a', first);
    expect(await read(await queue.add('a', { token: 'again' }))).toEqual(await read(first));
    await queue.update('a', 'added', second);
    expect(await read(await queue.get('a'))).toEqual(await read(second));
    expect(await read((await queue.claim()).entries[0])).toEqual(await read(second));
  },

  async 'changing a body that was read does not change the entry'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('a', { body: Uint8Array.of(1, 2) });
    (await queue.get('a')).body.fill(0);
    expect((await queue.get('a')).body).toEqual(Uint8Array.of(1, 2));
  },

  async 'an id that is taken adds nothing and gives its entry, until that is removed'({ expect, open }) {
    const rivals = [queueOf(await open()), queueOf(await open())];
    const [queue] = rivals;
    const first = { record: 'first', body: Uint8Array.of(9) };
    const holders = await Promise.all(rivals.map((rival, n) => rival.add('a', { ...first, token: `${n}` })));
    const stored = entry('a', { ...first, token: `${holders.indexOf(undefined)}` });
    expect(holders.filter(Boolean)).toEqual([stored]);
    expect(await queue.add('a', { record: 'second', lane: 'lane', body: Uint8Array.of(1) })).toEqual(stored);
    expect(timeless(await queue.get('a'))).toEqual({ ...stored, ...UNTRIED });
    expect(await queue.count()).toEqual({ pending: 1, parked: 0 });
    await queue.remove('a');
    await queue.add('a', { record: 'third' });
    expect((await queue.claim()).entries.map(({ record }) => record)).toEqual(['third']);
  },

  async 'any text is an id or a lane of its own'({ expect, open }) {
    const queue = queueOf(await open());
    for (const name of AWKWARD_NAMES) await queue.add(name, { lane: name });
    expect((await queue.list()).map(({ lane }) => lane)).toEqual(AWKWARD_NAMES);
    expect(await queue.claimIds()).toEqual(AWKWARD_NAMES);
    for (const name of AWKWARD_NAMES) expect(await queue.remove(name)).toBe(true);
  },

  async 'owners cannot see or change each other’s entries and lanes'({ expect, open }) {
    const store = await open();
    const [queue, other] = [queueOf(store), queueOf(store, OTHER_OWNER)];
    await other.addAll(['a', 'b'], 'lane');
    expect(await queue.get('a')).toBe(undefined);
    expect(await queue.list()).toEqual([]);
    expect(await queue.count()).toEqual({ pending: 0, parked: 0 });
    expect(await queue.renew('a', 'added', HOUR)).toBe(false);
    expect(await queue.update('a', 'added')).toBe(false);
    expect(await queue.remove('a')).toBe(false);
    await queue.addAll(['b'], 'lane');
    expect(await queue.claimIds()).toEqual(['b']);
    await queue.remove('b');
    expect(await other.claimIds()).toEqual(['a']);
  },

  async 'a claim takes those due longest, up to its limit'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['c', 'b', 'a', 'd']);
    await queue.update('c', 'added', { delayMs: HOUR / 2 });
    const dueBy = (await queue.now()) + HOUR * 0.75;
    expect(await queue.claimIds({ limit: 2, dueBy })).toEqual(['b', 'a']);
    expect(await queue.claimIds({ limit: 5, dueBy })).toEqual(['d', 'c']);
    expect(await queue.claimIds({ dueBy })).toEqual([]);
  },

  async 'a claim leaves what came due after the time that it names'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('early');
    const dueBy = await queue.now();
    await queue.pass(dueBy);
    await queue.add('late');
    expect(await queue.claimIds({ dueBy })).toEqual(['early']);
  },

  async 'an entry is not due before the time that it names'({ expect, open }) {
    const queue = queueOf(await open());
    const at = (await queue.now()) + HOUR;
    await queue.add('later', { notBefore: at - 0.5 });
    await queue.add('now');
    await queue.add('long ago', { notBefore: 1 });
    expect((await queue.get('later')).dueAt).toBe(at);
    expect(idsOf(await queue.list('delayed'))).toEqual(['later']);
    expect(await queue.claimIds({ dueBy: at - 1, leaseMs: 2 * HOUR })).toEqual(['now', 'long ago']);
    expect(await queue.claimIds({ dueBy: at })).toEqual(['later']);
  },

  async 'a claim records an attempt, and the time of the first doubt'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('a');
    const before = await queue.now();
    const { now } = await queue.claim({ token: 'first', leaseMs: 1 });
    expect(before <= now && now <= (await queue.now())).toBe(true);
    const claimed = { ...entry('a', { token: 'first' }), ...UNTRIED, attempts: 1, doubtAt: now };
    expect(timeless(await queueOf(await open()).get('a'))).toEqual(claimed);

    await queue.pass(now + 1);
    const [again] = (await queue.claim({ token: 'second' })).entries;
    expect([timeless(again), again.dueAt]).toEqual([claimed, now + 1]);
    expect(timeless(await queue.get('a'))).toEqual({ ...claimed, token: 'second', attempts: 2 });
  },

  async 'one claim never takes an entry twice, however short its lease'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('a');
    expect(await queue.claimIds({ leaseMs: 1, dueBy: (await queue.now()) + HOUR })).toEqual(['a']);
  },

  async 'rival claims share out the entries, each once'({ expect, open }) {
    const rivals = await Promise.all(Array.from({ length: 4 }, async () => queueOf(await open())));
    const ids = Array.from({ length: 24 }, (_, index) => `${10 + index}`);
    await rivals[0].addAll(ids);
    const claimed = [];
    await Promise.all(
      rivals.map(async (rival) => {
        for (let got; got?.length !== 0; claimed.push(...got)) got = await rival.claimIds({ limit: 2 });
      }),
    );
    expect(claimed.sort()).toEqual(ids);
  },

  async 'a lease holds until it ends, and a renewal moves its end'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('a');
    const { now } = await queue.claim({ token: 'holder' });
    expect(await queue.claimIds({ dueBy: now + HOUR - 1 })).toEqual([]);
    expect(await queue.renew('a', 'holder', 3 * HOUR)).toBe(true);
    expect(await queue.claimIds({ dueBy: now + 2 * HOUR })).toEqual([]);
    expect(await queue.claimIds({ dueBy: now + 4 * HOUR })).toEqual(['a']);
  },

  async 'of two removals under one claim, one succeeds, whatever the text of the id'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(AWKWARD_NAMES);
    await queue.claim({ token: 'holder' });
    const removeAll = () => Promise.all(AWKWARD_NAMES.map((id) => queue.remove(id, 'holder')));
    const [first, second] = await Promise.all([removeAll(), removeAll()]);
    expect(first.map((isRemoved, index) => isRemoved !== second[index])).toEqual(
      AWKWARD_NAMES.map(() => true),
    );
    expect(await queue.list()).toEqual([]);
  },

  async 'a stale holder cannot renew, settle or remove'({ expect, open }) {
    const [stale, fresh] = [queueOf(await open()), queueOf(await open())];
    await stale.add('a');
    await stale.pass((await stale.claim({ token: 'stale', leaseMs: 1 })).now + 1);
    expect(await fresh.claimIds({ token: 'fresh' })).toEqual(['a']);
    const held = await fresh.get('a');
    expect(await stale.renew('a', 'stale', 1)).toBe(false);
    expect(await stale.update('a', 'stale', { reason: 'rejected' })).toBe(false);
    expect(await stale.remove('a', 'stale')).toBe(false);
    expect(await fresh.get('a')).toEqual(held);
    expect(await fresh.remove('a', 'fresh')).toBe(true);
  },

  async 'an update replaces the state, and the body only if it gives one'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('a', { body: Uint8Array.of(1) });
    const state = { record: 'new', token: 'second', reason: null, attempts: 7, doubtAt: 1_800_000_000_000 };
    expect(await queue.update('a', 'added', { ...state, delayMs: 1e13 })).toBe(true);
    expect(timeless(await queue.get('a'))).toEqual({
      owner: OWNER,
      id: 'a',
      lane: null,
      body: Uint8Array.of(1),
      ...state,
    });
    expect(await queue.claimIds()).toEqual([]);

    await queue.update('a', 'second', { body: Uint8Array.of(2) });
    const [{ body, doubtAt }] = (await queue.claim()).entries;
    expect({ body, doubtAt }).toEqual({ body: Uint8Array.of(2), doubtAt: null });
  },

  async 'an update can put an entry back in its old turn'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['a', 'b']);
    const [{ dueAt }] = (await queue.claim({ token: 'holder', limit: 1 })).entries;
    await queue.update('a', 'holder', { delayMs: HOUR, delayUntil: dueAt });
    expect(await queue.claimIds()).toEqual(['a', 'b']);
  },

  async 'a parked entry is never due, until it is revived'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('a');
    await queue.update('a', 'added', { reason: 'rejected' });
    expect(await queue.claimIds({ dueBy: (await queue.now()) + HOUR })).toEqual([]);
    expect((await queue.get('a')).reason).toBe('rejected');
    await queue.update('a', 'changed');
    expect(await queue.count()).toEqual({ pending: 1, parked: 0 });
    expect(await queue.claimIds()).toEqual(['a']);
  },

  async 'a parked entry that is unreported comes due, and its claim is no attempt'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.add('a');
    await queue.update('a', 'added', { reason: 'rejected', unreported: true });
    expect(await queue.count()).toEqual({ pending: 0, parked: 1 });
    expect(await queue.claimIds({ token: 'reporter' })).toEqual(['a']);
    const { token, reason, attempts, doubtAt } = await queue.get('a');
    expect([token, reason, attempts, doubtAt]).toEqual(['reporter', 'rejected', 1, null]);
    expect(await queue.claimIds()).toEqual([]);
  },

  async 'a claim can take one entry by its id, if that is due'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['a', 'b\0']);
    await queue.addAll(['front', 'behind'], 'lane');
    expect(await queue.claimIds({ id: 'b\0' })).toEqual(['b\0']);
    for (const id of ['b\0', 'behind', 'missing']) expect(await queue.claimIds({ id })).toEqual([]);
    expect(await queue.claimIds()).toEqual(['a', 'front']);
  },

  async 'a claim can take the newest entry that is untried'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['a', 'b', 'c', 'tried']);
    await queue.update('tried', 'added');
    for (const ids of [['c'], ['b'], ['a'], []])
      expect(await queue.claimIds({ untried: true, limit: 1 })).toEqual(ids);
    expect(await queue.claimIds()).toEqual(['tried']);
  },

  async 'a claim can take the oldest entry that is untried'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['tried', 'a', 'b', 'c']);
    await queue.update('tried', 'added', { delayUntil: 1 });
    for (const ids of [['a'], ['b'], ['c'], []])
      expect(await queue.claimIds({ untried: true, oldestFirst: true, limit: 1 })).toEqual(ids);
    expect(await queue.claimIds()).toEqual(['tried']);
  },

  async 'claims and removals that come together each get their own answer'({ expect, open }) {
    const store = await open();
    const [queue, other] = [queueOf(store), queueOf(store, OTHER_OWNER)];
    await queue.addAll(['a', 'b', 'c', 'd']);
    await other.addAll(['a', 'b']);
    const claims = [
      queue.claimIds({ token: 'one', limit: 2 }),
      other.claimIds({ token: 'two', limit: 1 }),
      queue.claimIds({ token: 'three', limit: 1 }),
    ];
    expect(await Promise.all(claims)).toEqual([['a', 'b'], ['a'], ['c']]);
    const removals = [
      queue.remove('a', 'one'),
      other.remove('a', 'one'),
      queue.remove('b', 'stale'),
      queue.remove('c', 'three'),
    ];
    expect(await Promise.all(removals)).toEqual([true, false, false, true]);
    expect([idsOf(await queue.list()), idsOf(await other.list())]).toEqual([
      ['b', 'd'],
      ['a', 'b'],
    ]);
  },

  async 'the entries that are due later can be listed'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['claimed', 'behind'], 'lane');
    await queue.addAll(['due', 'parked', 'backing off']);
    await queue.update('backing off', 'added', { delayMs: HOUR / 2 });
    await queue.update('parked', 'added', { reason: 'rejected' });
    await queue.claim({ limit: 1 });
    expect(idsOf(await queue.list('delayed'))).toEqual(['claimed', 'backing off']);
  },

  async 'the entries that a clock ahead has stamped can be listed, without those that are scheduled'({
    expect,
    open,
  }) {
    const queue = queueOf(await open());
    const now = await queue.now();
    await queue.add('scheduled', { notBefore: now + HOUR });
    const changes = {
      'backing off': { doubtAt: now, delayMs: HOUR },
      stamped: { doubtAt: now + HOUR, delayMs: 2 * HOUR },
      hurried: { doubtAt: now + HOUR, delayMs: HOUR / 2 },
      parked: { doubtAt: now + HOUR, reason: 'expired' },
    };
    await queue.addAll(Object.keys(changes));
    for (const [id, change] of Object.entries(changes)) await queue.update(id, 'added', change);
    expect(idsOf(await queue.list('future'))).toEqual(['stamped']);
  },

  async 'entries are listed in the order added, by state and up to a limit'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['e', 'd', 'c', 'b', 'a']);
    for (const id of ['b', 'd']) await queue.update(id, 'added', { reason: 'expired' });
    await queue.claim({ limit: 1 });
    expect(idsOf(await queue.list())).toEqual(['e', 'd', 'c', 'b', 'a']);
    expect(idsOf(await queue.list('parked'))).toEqual(['d', 'b']);
    expect(idsOf(await queue.list('pending', 2))).toEqual(['e', 'c']);
    expect(await queue.list(undefined, 0)).toEqual([]);
    expect(await queue.count()).toEqual({ pending: 3, parked: 2 });
    await queue.remove('d');
    expect(await queue.count()).toEqual({ pending: 3, parked: 1 });
  },

  async 'an entry that comes as a promise is added once it is ready'({ expect, open }) {
    const { entries } = await open();
    const unread = new Error('The file is gone.');
    expect(await entries.add(OWNER, Promise.reject(unread)).catch((error) => error)).toBe(unread);
    await entries.add(OWNER, Promise.resolve(entry('a')));
    expect(await queueOf({ entries }).claimIds()).toEqual(['a']);
  },

  async 'a transaction that the store cannot join is refused, with nothing added'({ expect, open }) {
    const queue = queueOf(await open());
    const error = await queue.add('a', {}, {}).catch((reason) => reason);
    expect(error instanceof TypeError && error.message.startsWith('transaction ')).toBe(true);
    expect(await queue.list()).toEqual([]);
  },
};
