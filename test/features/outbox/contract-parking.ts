import { ProblemError } from 'surefetch';
import { expect, test } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { queueOf } from '../../stores/samples.js';
import { networkError, reply } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { createGate, elapse, keysOf, outboxOn, pathsOf, RETENTION } from './setup.js';

export function parkingContract(backend: Backend, answer: Answer) {
  async function setUp() {
    const store = (await backend())();
    return { store, ...outboxOn(store) };
  }

  test('a refusal parks its entry and holds up its lane, until the entry is discarded', async () => {
    const { outbox, parked } = await setUp();
    const problem = {
      type: 'https://api.test/invalid',
      errors: [{ pointer: '#/amount', detail: 'Too low' }],
    };
    const seen = answer(reply(422, problem), reply(204));
    const id = await outbox.add('POST', 'bad', { lane: 'a', meta: 'note' });
    await outbox.flush();
    await outbox.add('POST', 'behind', { lane: 'a' });
    await outbox.add('POST', 'beside', { lane: 'b' });
    await outbox.add('POST', 'free');

    expect(await outbox.flush()).toEqual({ delivered: 2, pending: 1, parked: 1 });
    const facts = { id, meta: 'note', reason: 'rejected', outcome: 'not-applied' };
    expect(parked).toEqual([{ ...facts, scope: 'acme', error: expect.any(ProblemError) }]);
    expect(await outbox.list({ state: 'parked' })).toMatchObject([
      { ...facts, state: 'parked', attempts: 1 },
    ]);
    expect(await outbox.list({ state: 'pending' })).toMatchObject([{ path: 'behind' }]);
    expect(await outbox.list({ limit: 1 })).toMatchObject([{ id }]);
    const fieldErrors = [{ path: ['amount'], detail: 'Too low' }];
    expect((await outbox.get(id)).problem).toMatchObject({ status: 422, type: problem.type, fieldErrors });

    expect(await outbox.discard(id)).toBe(true);
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
    expect(pathsOf(seen).at(-1)).toBe('behind');
  });

  test('an entry that was not applied is revived in its place, with a new key and body', async () => {
    const { outbox } = await setUp();
    const seen = answer(reply(422), reply(204));
    const id = await outbox.add('POST', 'first', { json: { amount: 0 }, lane: 'lane' });
    await outbox.add('POST', 'second', { lane: 'lane' });
    await outbox.flush();
    await outbox.retry(id, { json: { amount: 500 } });
    expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
    expect(pathsOf(seen)).toEqual(['first', 'first', 'second']);
    expect(seen[1].text).toBe('{"amount":500}');
    expect(new Set(keysOf(seen)).size).toBe(3);
  });

  test('an entry in doubt stays so after a refusal, and is revived only with its own key and body', async () => {
    const { store, outbox } = await setUp();
    const seen = answer(networkError, reply(403), reply(403), reply(204));
    const id = await outbox.add('POST', 'payments', { json: { amount: 5 } });
    await outbox.flush();
    await elapse(store);
    await outbox.flush();
    expect(await outbox.get(id)).toMatchObject({ reason: 'rejected', outcome: 'unknown' });
    await expect(outbox.retry(id, { json: { amount: 6 } })).rejects.toThrow(/may have been applied.*force/);
    await outbox.retry(id);
    await outbox.flush();
    expect(seen.map(({ text }) => text)).toEqual(Array(4).fill('{"amount":5}'));
    expect(new Set(keysOf(seen)).size).toBe(1);
  });

  test('a key expires at 90% of retention from its first doubt, and then only force sends it', async () => {
    const { store, outbox, parked } = await setUp();
    const seen = answer(reply(429), networkError, networkError, reply(204));
    const id = await outbox.add('POST', 'payments');
    for (const share of [5, 0.89, 0.01]) {
      await outbox.flush({ now: true });
      await elapse(store, Math.round(share * RETENTION));
    }
    expect(await outbox.flush()).toEqual({ delivered: 0, pending: 0, parked: 1 });
    expect(parked).toEqual([{ id, scope: 'acme', reason: 'expired', outcome: 'unknown' }]);
    expect(await outbox.get(id)).toMatchObject({ reason: 'expired', outcome: 'unknown', attempts: 3 });
    await expect(outbox.retry(id)).rejects.toThrow('force: true');
    expect(seen).toHaveLength(3);

    await outbox.retry(id, { force: true });
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
    expect(keysOf(seen).map((key) => key === keysOf(seen)[0])).toEqual([true, true, true, false]);
  });

  const keyedBy = (store, place) => outboxOn(store, {}, { idempotency: { retention: RETENTION, ...place } });

  test.each([{ header: 'X-Request-Id' }, { format: 'bare' }, { field: 'key' }])(
    'an entry in doubt is parked once the client sends keys by %j, until that is undone',
    async (place) => {
      const { store, outbox } = await setUp();
      const seen = answer(networkError, reply(204));
      const id = await outbox.add('POST', 'payments', { json: { amount: 5 } });
      await outbox.flush();
      await elapse(store);

      const moved = keyedBy(store, place);
      expect(await moved.outbox.flush()).toEqual({ delivered: 0, pending: 0, parked: 1 });
      expect(moved.parked).toEqual([{ id, scope: 'acme', reason: 'expired', outcome: 'unknown' }]);
      await expect(moved.outbox.retry(id)).rejects.toThrow('force: true');
      expect(seen).toHaveLength(1);

      const restored = keyedBy(store, { header: 'IDEMPOTENCY-KEY' }).outbox;
      await restored.retry(id);
      expect(await restored.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
      expect(keysOf(seen)).toEqual([expect.any(String), keysOf(seen)[0]]);
    },
  );

  test('an entry that cannot have arrived follows the key to its new place, stored before it is sent', async () => {
    const { store, outbox } = await setUp();
    const gate = createGate();
    const seen = answer(gate.before(reply(204)), reply(204));
    const id = await outbox.add('POST', 'payments');
    const { idempotencyKey } = await outbox.get(id);
    const frozen = keyedBy(store, { format: 'bare' }).outbox.flush();
    await gate.reached;
    expect(await outbox.get(id)).toMatchObject({ outcome: 'unknown', attempts: 1 });
    expect(await outbox.flush()).toEqual({ delivered: 0, pending: 1, parked: 0 });

    await elapse(store);
    expect(await outbox.flush()).toEqual({ delivered: 0, pending: 0, parked: 1 });
    expect(keysOf(seen)).toEqual([idempotencyKey]);
    gate.open();
    await frozen;
  });

  test('an entry with no room for a key in its body is parked unsent once keys go there', async () => {
    const { store, outbox } = await setUp();
    const seen = answer(reply(204));
    const id = await outbox.add('POST', 'payments', { json: [5] });
    await outbox.add('POST', 'payments', { json: { key: 'F#' } });
    const moved = keyedBy(store, { field: 'key' }).outbox;
    expect(await moved.flush()).toEqual({ delivered: 0, pending: 0, parked: 2 });
    expect(await moved.get(id)).toMatchObject({ reason: 'unreadable', outcome: 'not-applied', body: [5] });
    expect(seen).toEqual([]);
  });

  test('a PUT and a DELETE never expire, and a DELETE in doubt that gets 404 is delivered', async () => {
    const { store, outbox } = await setUp();
    const lost = answer(networkError);
    await outbox.add('PUT', 'notes/1', { json: {} });
    await outbox.add('DELETE', 'notes/2');
    await outbox.flush();
    await elapse(store, 10 * RETENTION);
    const seen = answer(({ method }) => new Response(null, { status: method === 'PUT' ? 204 : 404 }));
    expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
    expect(keysOf(seen).sort()).toEqual(keysOf(lost).sort());
    expect(keysOf(seen)).not.toContain(null);
  });

  test('an entry that cannot be read is parked untouched, and the rest go on', async () => {
    const { store, outbox, parked } = await setUp();
    const seen = answer(reply(204));
    const queue = queueOf(store);
    await outbox.add('POST', 'sound', { id: 'sound', json: { amount: 500 } });
    const { record, body } = await queue.get('sound');
    const damaged = {
      broken: { record: record.slice(0, 20), body },
      later: { record: record.replace('"version":1', '"version":2'), body },
      keyless: { record: record.replace('"key"', '"yek"'), body },
      lost: { record, body: null },
      cut: { record, body: body.slice(1) },
    };
    for (const [id, members] of Object.entries(damaged)) await queue.add(id, members);

    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 5 });
    expect(seen).toHaveLength(1);
    expect(parked.map(({ reason }) => reason)).toEqual(Array(5).fill('unreadable'));
    for (const [id, members] of Object.entries(damaged)) {
      expect(await queue.get(id)).toMatchObject(members);
      expect(await outbox.get(id)).toMatchObject({ state: 'parked', reason: 'unreadable' });
      await expect(outbox.retry(id, { force: true })).rejects.toThrow('damaged');
    }

    await outbox.retry('lost', { json: { amount: 6 } });
    await outbox.flush();
    expect(seen[1].text).toBe('{"amount":6}');
  });
}
