import { expect, test } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { reply, type Seen } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { outboxOn, range, workerOn } from './setup.js';

const scopeOf = ({ headers }: Seen) => headers.get('authorization').replace('Bearer ', '');

export function scopeContract(backend: Backend, answer: Answer) {
  test('one worker sends every scope’s entries, each with its own credentials', async () => {
    const open = await backend();
    const seen = answer(reply(201, {}));
    const plugged = [];
    const plugins = [{ call: ({ scope }, next) => next().finally(() => plugged.push(scope)) }];
    const { outbox, delivered } = workerOn(open(), {}, { plugins });
    await outbox.scope('a').add('POST', 'payments', { id: 'same', body: 'a', lane: 'lane' });
    await outbox.scope('b"é').add('POST', 'payments', { id: 'same', body: 'b"é', lane: 'lane' });
    await outboxOn(open()).outbox.add('POST', 'payments', { body: 'acme' });
    await outboxOn(open(), {}, { baseUrl: 'https://api.test/v1/other' }).outbox.add('POST', 'payments');

    const scopes = ['a', 'acme', 'b"é'];
    expect((await outbox.list()).map(({ scope }) => scope)).toEqual(['a', 'b"é', 'acme']);
    expect(await outbox.flush()).toEqual({ delivered: 3, pending: 0, parked: 0 });
    expect(seen.filter((request) => scopeOf(request) !== request.text)).toEqual([]);
    expect([delivered.map(({ scope }) => scope).sort(), plugged.sort()]).toEqual([scopes, scopes]);
  });

  test('a scope’s methods reach only its own entries', async () => {
    const store = (await backend())();
    const { outbox, parked } = workerOn(store);
    const [a, b] = [outbox.scope('a'), outbox.scope('b')];
    answer(reply(422), reply(204));
    const id = await a.add('POST', 'payments');
    await outbox.flush();
    expect(parked).toMatchObject([{ id, scope: 'a' }]);
    expect([await b.list(), await b.get(id), await b.discard(id)]).toEqual([[], undefined, false]);
    expect(await b.stats()).toEqual({ pending: 0, parked: 0, byReason: {}, oldestAddedAt: undefined });
    await expect(b.retry(id)).rejects.toThrow('no such entry');
    expect(await outbox.stats()).toEqual(await a.stats());
    await a.retry(id);
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });

    await expect(outbox.add('POST', 'payments')).rejects.toThrow('outbox.scope(name)');
    expect(() => outboxOn(store).outbox.scope('a')).toThrow("scopes: 'all'");
  });

  test.each([
    ['backlog', reply(204), 40],
    ['401', reply(401), 24],
    ['429', reply(429, {}, { 'retry-after': '60' }), 1],
  ])('one scope’s %s does not hold up another', async (_name, toFirst, fewest) => {
    const { outbox } = workerOn((await backend())(), { concurrency: 2 });
    const seen = answer((request) => (scopeOf(request) === 'a' ? toFirst : reply(204))(request));
    for (const _ of range(40)) await outbox.scope('a').add('POST', 'payments');
    for (const _ of range(3)) await outbox.scope('b').add('POST', 'payments');
    const sentBefore = [];
    await outbox.flush();
    for (const [index, request] of seen.entries()) if (scopeOf(request) === 'b') sentBefore.push(index);
    expect(await outbox.scope('b').list()).toEqual([]);
    expect(sentBefore[0]).toBeLessThan(4);
    expect(seen.length - 3).toBeGreaterThanOrEqual(fewest);
    expect(seen.length - 3).toBeLessThan(fewest * 2 + 12);
  });

  test('a wait that the server asks for pauses the scope for other outboxes too, even with now', async () => {
    const open = await backend();
    const { outbox } = outboxOn(open());
    const seen = answer(reply(503, {}, { 'retry-after': '60' }));
    for (const _ of range(20)) await outbox.add('POST', 'payments');
    await outbox.flush();
    const sent = seen.length;
    for (const other of [outbox, outboxOn(open()).outbox, workerOn(open()).outbox])
      expect(await other.flush({ now: true })).toEqual({ delivered: 0, pending: 20, parked: 0 });
    expect([sent <= 8, seen.length]).toEqual([true, sent]);
    expect((await outbox.list()).filter(({ outcome }) => outcome === 'unknown')).toHaveLength(sent);
  });
}
