import { expect, test, vi } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { HOUR, queueOf } from '../../stores/samples.js';
import { networkError, QUICK, reply } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { createGate, elapse, keysOf, outboxOn, settle, workerOn } from './setup.js';

export function upkeepContract(backend: Backend, answer: Answer) {
  test('list and stats tell where each entry stands', async () => {
    const open = await backend();
    const { outbox } = outboxOn(open());
    const observer = outboxOn(open()).outbox;
    const gate = createGate();
    answer(gate.before(reply(503, { title: 'Down' })));
    const before = await queueOf(open()).now();
    for (const id of ['front', 'behind']) await outbox.add('POST', 'payments', { id, lane: 'lane' });
    const flushed = outbox.flush();
    await gate.reached;
    expect((await observer.list()).map(({ sending }) => sending)).toEqual([true, false]);
    gate.open();
    await flushed;

    const [front, behind] = await observer.list();
    const lastError = { name: 'ProblemError', message: expect.stringContaining('503'), status: 503 };
    expect(front).toMatchObject({ sending: false, lastError });
    expect([front.addedAt >= before, front.dueAt >= before + HOUR / 2]).toEqual([true, true]);
    expect(behind).toMatchObject({ dueAt: undefined, lastError: undefined });
    expect(await observer.stats()).toEqual({
      pending: 2,
      parked: 0,
      byReason: {},
      oldestAddedAt: front.addedAt,
    });
  });

  test('maxAttempts parks an entry as exhausted, and a retry gives it as many again under its key', async () => {
    const { outbox, parked } = outboxOn(
      (await backend())(),
      { maxAttempts: 3 },
      { retry: { limit: 1, ...QUICK } },
    );
    const seen = answer(reply(503));
    const id = await outbox.add('POST', 'payments');
    for (const attempts of [3, 6]) {
      for (const _flush of [1, 2, 3]) await outbox.flush({ now: true });
      expect(await outbox.get(id)).toMatchObject({ reason: 'exhausted', outcome: 'unknown', attempts });
      expect(seen).toHaveLength(attempts);
      await outbox.retry(id);
    }
    expect([parked.length, new Set(keysOf(seen)).size]).toEqual([2, 1]);
  });

  test('flush with now skips the outbox’s own backoff, and takes nobody’s claim', async () => {
    const open = await backend();
    const { outbox } = outboxOn(open());
    const gate = createGate();
    const seen = answer(networkError, gate.before(reply(204)));
    await outbox.add('POST', 'payments');
    await outbox.flush();
    expect((await outbox.flush()).delivered).toBe(0);
    const flushed = outbox.flush({ now: true });
    await gate.reached;
    await outboxOn(open()).outbox.flush({ now: true });
    gate.open();
    expect([(await flushed).delivered, seen.length]).toEqual([1, 2]);
  });

  test('onParked runs again if it throws, or if its process dies in it', async () => {
    const open = await backend();
    const seen = answer(reply(422));
    const bug = new Error('A bug.');
    const gate = createGate();
    const onParked = vi.fn().mockRejectedValueOnce(bug).mockImplementationOnce(gate.wait);
    const { outbox, errors } = outboxOn(open(), { onParked });
    const id = await outbox.add('POST', 'payments');
    expect([await outbox.flush(), errors]).toEqual([{ delivered: 0, pending: 0, parked: 1 }, [bug]]);
    const dying = outbox.flush({ now: true });
    await gate.reached;

    const queue = queueOf(open());
    const stored = await queue.get(id);
    await queue.update(id, stored.token, { ...stored, unreported: true });
    const heir = outboxOn(open());
    for (const _flush of [1, 2]) await heir.outbox.flush({ now: true });
    expect(heir.parked).toEqual([{ id, scope: 'acme', reason: 'rejected', outcome: 'not-applied' }]);
    expect([(await heir.outbox.get(id)).attempts, seen.length]).toEqual([1, 1]);
    gate.open();
    await dying;
  });

  test('onParked may retry its entry', async () => {
    const onParked = vi.fn(({ id }) => outbox.retry(id, { json: 2 }));
    const { outbox, errors } = outboxOn((await backend())(), { onParked });
    const seen = answer(reply(422), reply(204));
    await outbox.add('POST', 'payments', { json: 1 });
    for (const _flush of [1, 2]) await outbox.flush();
    expect([seen.map(({ text }) => text), await outbox.list(), errors]).toEqual([['1', '2'], [], []]);
  });

  test('a parked entry keeps its body against add, and takes any kind from retry', async () => {
    const { outbox } = outboxOn((await backend())());
    const seen = answer(reply(422));
    const add = (body) =>
      outbox.add('POST', 'files', { id: 'a', body, headers: { 'content-type': 'text/csv' } });
    await add('1');
    await outbox.flush();
    await expect(add('2')).rejects.toThrow('use retry');
    for (const body of [
      '2',
      new Blob(['3'], { type: 'image/png' }),
      Uint8Array.of(52),
      new URLSearchParams('a=5'),
    ]) {
      await outbox.retry('a', { body });
      await outbox.flush();
    }
    expect(seen.map(({ text, headers }) => `${text} ${headers.get('content-type').split(';')[0]}`)).toEqual([
      '1 text/csv',
      '2 text/csv',
      '3 image/png',
      '4 image/png',
      'a=5 application/x-www-form-urlencoded',
    ]);
  });

  test('canSend holds entries back at no cost to their keys or attempts', async () => {
    const store = (await backend())();
    const canSend = vi.fn(async () => false);
    const { outbox } = outboxOn(store, { canSend });
    const seen = answer(reply(204));
    await outbox.add('POST', 'payments');
    await outbox.flush();
    // It says yes to the claim, and no to the attempt.
    canSend.mockResolvedValueOnce(true);
    await outbox.flush();
    expect([await outbox.list(), seen]).toMatchObject([[{ attempts: 0, outcome: 'not-applied' }], []]);
    canSend.mockResolvedValue(true);
    await elapse(store);
    expect((await outbox.flush({ now: true })).delivered).toBe(1);
    expect(canSend).toHaveBeenLastCalledWith({ scope: 'acme' });
  });

  test('subscribe is told what each change was', async () => {
    const store = (await backend())();
    const { outbox } = outboxOn(store);
    answer(reply(422), reply(201, { id: 7 }));
    const [own, all] = [[], []];
    outbox.subscribe((changes) => own.push(...changes));
    workerOn(store).outbox.subscribe((changes) => all.push(...changes));
    await outbox.add('POST', 'notes', { id: 'a', meta: 1 });
    await outbox.update('a', { meta: 2 });
    await settle();
    expect(own.splice(0)).toEqual([
      { type: 'added', id: 'a', meta: 1 },
      { type: 'updated', id: 'a', meta: 2 },
    ]);
    await outbox.flush();
    await outbox.retry('a');
    await outbox.flush();
    await outbox.discard(await outbox.add('POST', 'notes', { id: 'b' }));
    await settle();
    expect(own.filter(({ type }) => type !== 'updated')).toEqual([
      { type: 'parked', id: 'a', meta: 2 },
      { type: 'delivered', id: 'a', meta: 2, data: { id: 7 } },
      { type: 'added', id: 'b' },
      { type: 'discarded', id: 'b' },
    ]);
    expect(all.at(-1)).toEqual({ type: 'discarded', id: 'b', scope: 'acme' });
  });

  test('subscribe hears of each change to its own entries, until it is stopped', async () => {
    const store = (await backend())();
    const { outbox } = outboxOn(store);
    answer(reply(422), reply(204));
    const listener = vi.fn();
    const unsubscribe = outboxOn(store).outbox.subscribe(listener);
    async function isHeard(change) {
      listener.mockClear();
      await change();
      await settle();
      return listener.mock.calls.length > 0;
    }
    const add = () => outbox.add('POST', 'payments', { id: 'a' });
    const changes = [
      add,
      outbox.flush,
      () => outbox.retry('a'),
      outbox.flush,
      add,
      () => outbox.discard('a'),
    ];
    for (const change of changes) expect(await isHeard(change)).toBe(true);
    const elsewhere = () => outboxOn(store, {}, { scope: 'other' }).outbox.add('POST', 'payments');
    for (const change of [outbox.flush, outbox.list, elsewhere]) expect(await isHeard(change)).toBe(false);
    unsubscribe();
    expect(await isHeard(add)).toBe(false);
  });
}
