import { HOUR, queueOf } from './samples.js';

export const laneCases = {
  async 'a lane gives one entry at a time, in order, while others go on'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['a3', 'a2', 'a1'], 'a');
    await queue.addAll(['b1', 'b2'], 'b');
    await queue.addAll(['x', 'y']);
    expect(await queue.claimIds()).toEqual(['a3', 'b1', 'x', 'y']);
    expect(await queue.claimIds()).toEqual([]);
    await queue.remove('a3');
    expect(await queue.claimIds()).toEqual(['a2']);
    await queue.remove('a2');
    await queue.remove('b1');
    expect(await queue.claimIds()).toEqual(['a1', 'b2']);
  },

  async 'a lane waits behind an entry that is parked or backing off'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['first', 'second'], 'lane');
    await queue.update('first', 'added', { delayMs: HOUR });
    expect(await queue.claimIds()).toEqual([]);
    await queue.update('first', 'changed', { reason: 'rejected' });
    await queue.addAll(['third'], 'lane');
    expect(await queue.claimIds()).toEqual([]);
    await queue.update('first', 'changed');
    expect(await queue.claimIds()).toEqual(['first']);
  },

  async 'removing a parked entry lets its lane go on'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['first', 'second', 'third'], 'lane');
    await queue.update('first', 'added', { reason: 'rejected' });
    await queue.remove('first');
    expect(await queue.claimIds()).toEqual(['second']);
  },

  async 'removing from behind the front disturbs neither its lease nor the order'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['a', 'b', 'c', 'd'], 'lane');
    await queue.claim();
    await queue.remove('b');
    await queue.remove('d');
    await queue.addAll(['e'], 'lane');
    expect(await queue.claimIds()).toEqual([]);
    for (const [done, next] of ['ac', 'ce']) {
      await queue.remove(done);
      expect(await queue.claimIds()).toEqual([next]);
    }
  },

  async 'a lane that has emptied starts again'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['a'], 'lane');
    await queue.remove('a');
    await queue.addAll(['b', 'a'], 'lane');
    expect(await queue.claimIds()).toEqual(['b']);
  },

  async 'an entry that comes to the front has been due since it was added'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['first', 'second'], 'lane');
    const dueBy = await queue.now();
    await queue.pass(dueBy);
    await queue.remove('first');
    expect(await queue.claimIds({ dueBy })).toEqual(['second']);
  },

  async 'a lane waits behind an entry whose time has not come'({ expect, open }) {
    const queue = queueOf(await open());
    const notBefore = (await queue.now()) + HOUR;
    await queue.add('first', { lane: 'lane', notBefore });
    await queue.add('second', { lane: 'lane' });
    await queue.add('third', { lane: 'lane', notBefore });
    expect((await queue.list()).map(({ dueAt }) => dueAt)).toEqual([notBefore, null, null]);
    expect(await queue.claimIds()).toEqual([]);
    expect(await queue.claimIds({ dueBy: notBefore })).toEqual(['first']);
  },

  async 'an update of an entry behind another changes it, and never lets it overtake'({ expect, open }) {
    const queue = queueOf(await open());
    await queue.addAll(['first', 'second', 'third'], 'lane');
    expect(await queue.update('third', 'added', { record: 'new', body: Uint8Array.of(7) })).toBe(true);
    expect(await queue.update('second', 'added', { delayUntil: 1 })).toBe(true);
    const { record, body, token, dueAt } = await queue.get('third');
    expect({ record, body, token, dueAt }).toEqual({
      record: 'new',
      body: Uint8Array.of(7),
      token: 'changed',
      dueAt: null,
    });
    for (const id of ['first', 'second', 'third']) {
      expect(await queue.claimIds()).toEqual([id]);
      await queue.remove(id);
    }
  },

  async 'an entry that is updated as it comes to the front is due'({ expect, open }) {
    const [queue, rival] = [queueOf(await open()), queueOf(await open())];
    const ids = ['0', '1', '2', '3', '4', '5', '6', '7'];
    await queue.addAll(ids, 'lane');
    for (const [ahead, id] of ids.slice(1).entries()) {
      await Promise.all([rival.update(id, 'added'), queue.remove(ids[ahead])]);
      expect(await queue.claimIds()).toEqual([id]);
    }
  },

  async 'rivals that add and deliver at once keep every lane in order'({ expect, open }) {
    const ids = ['0', '1', '2', '3', '4', '5', '6', '7'];
    const seen = { a: [], b: [], c: [] };
    let adding = true;
    const add = async (lane) =>
      queueOf(await open()).addAll(
        ids.map((id) => lane + id),
        lane,
      );
    async function deliver() {
      const queue = queueOf(await open());
      for (let last = false; !last; ) {
        last = !adding;
        for (const { id, lane } of (await queue.claim({ limit: 2 })).entries) {
          seen[lane].push(id.slice(1));
          await queue.remove(id);
          last = false;
        }
      }
    }
    const added = Promise.all(Object.keys(seen).map(add)).finally(() => (adding = false));
    await Promise.all([added, deliver(), deliver(), deliver()]);
    expect(seen).toEqual({ a: ids, b: ids, c: ids });
  },
};
