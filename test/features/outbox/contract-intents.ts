import { IntentError } from 'surefetch';
import { expect, test } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { clientOn, keysOf, outboxOn, RETENTION } from './setup.js';

const paying = (amount = 5) => ({ json: { amount }, query: { v: 1 }, intent: 'pay:7' });

export function intentContract(backend: Backend, answer: Answer) {
  async function setUp() {
    const store = (await backend())();
    const api = clientOn(store);
    const { outbox, ...events } = outboxOn(store);
    const pay = (amount?: number) => api.post('payments', paying(amount));
    const queue = (amount?: number, more = {}) =>
      outbox.add('POST', 'payments', { ...paying(amount), ...more });
    return { store, api, outbox, pay, queue, ...events };
  }

  test('paying, queueing, paying again and adding after delivery are one write', async () => {
    const { api, outbox, pay, queue } = await setUp();
    const seen = answer(networkError, reply(201, {}));
    await failureOf(pay());
    const [id, twice] = await Promise.all([queue(), queue()]);
    expect([twice, await outbox.list()]).toMatchObject([id, [{ id, outcome: 'unknown' }]]);
    await outbox.flush();
    expect(await api.intents.get('pay:7')).toMatchObject({ state: 'done' });
    await pay();
    await queue();
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
    expect([seen.length, new Set(keysOf(seen)).size]).toEqual([4, 1]);
  });

  test('a scheduled entry shows the doubt of its intent from the start, and cannot be changed', async () => {
    const { outbox, pay, queue } = await setUp();
    answer(networkError);
    await failureOf(pay());
    const id = await queue(5, { runAt: Date.now() + RETENTION / 2 });
    expect(await outbox.get(id)).toMatchObject({ outcome: 'unknown' });
    expect(await outbox.update(id, { json: { amount: 6 } })).toBe(false);
  });

  test('a form that is queued shares its key and its bytes with a direct call', async () => {
    const { api, outbox } = await setUp();
    const seen = answer(reply(204));
    const body = new FormData();
    body.set('file', new File(['scan'], 'receipt.png'));
    await outbox.add('POST', 'receipts', { body, intent: 'scan' });
    await api.post('receipts', { body, intent: 'scan' });
    await outbox.flush();
    expect([keysOf(seen)[1], seen[1].text]).toEqual([keysOf(seen)[0], seen[0].text]);
  });

  test('an intent is for one request, whether that is queued or was sent directly', async () => {
    const { outbox, pay, queue } = await setUp();
    const seen = answer(networkError);
    const id = await queue();
    for (const other of [pay(6), queue(6, { id: 'other' })].map(failureOf))
      expect(await other).toMatchObject({ name: 'IntentError', reason: 'conflict' });
    expect(await failureOf(queue(6))).toMatchObject({ name: 'OutboxError', reason: 'conflict' });
    expect([await outbox.list(), seen]).toMatchObject([[{ id }], []]);
  });

  test('an entry that is discarded unsent frees its intent, and one in doubt does not', async () => {
    const { api, outbox, queue } = await setUp();
    answer(networkError);
    await outbox.discard(await queue());
    expect(await api.intents.list()).toEqual([]);
    const id = await queue(6);
    await outbox.flush();
    await outbox.discard(id);
    expect(await api.intents.list()).toMatchObject([{ state: 'pending' }]);
  });

  test('a subscriber that hears of a discard finds the intent free', async () => {
    const { api, outbox, queue } = await setUp();
    const id = await queue();
    const found = new Promise((resolve) => outbox.subscribe(() => resolve(api.intents.list())));
    await outbox.discard(id);
    expect(await found).toEqual([]);
  });

  test('a refused entry frees its intent, and takes it again with its corrected body', async () => {
    const { api, outbox, pay, queue } = await setUp();
    const seen = answer(reply(422), reply(201, {}));
    const id = await queue(0);
    await outbox.flush();
    expect([(await outbox.get(id)).outcome, await api.intents.list()]).toEqual(['not-applied', []]);
    await outbox.retry(id, { json: { amount: 10 } });
    await outbox.flush();
    await pay(10);
    expect(keysOf(seen).map((key) => key === keysOf(seen)[1])).toEqual([false, true, true]);
  });

  test('a refused entry whose name has gone to another write is parked again, unsent', async () => {
    const { outbox, pay, queue, parked } = await setUp();
    const seen = answer(reply(422), reply(201, {}));
    const id = await queue(0);
    await outbox.flush();
    await pay(10);
    await outbox.retry(id, { json: { amount: 20 } });
    expect(await outbox.flush()).toEqual({ delivered: 0, pending: 0, parked: 1 });
    expect([parked[1].reason, parked[1].error, seen.length]).toEqual([
      'rejected',
      expect.any(IntentError),
      2,
    ]);
  });

  test('a refusal does not clear an entry whose intent a direct call has left in doubt', async () => {
    const { outbox, pay, queue } = await setUp();
    answer(networkError, reply(403));
    const id = await queue();
    await failureOf(pay());
    await outbox.flush();
    expect(await outbox.get(id)).toMatchObject({ reason: 'rejected', outcome: 'unknown' });
    await expect(outbox.retry(id, { json: { amount: 6 } })).rejects.toThrow('force: true');
  });

  test('an entry counts its key’s age from the direct call, and force gives the name a new key', async () => {
    const { store, outbox, pay, queue } = await setUp();
    const seen = answer(networkError, reply(201, {}));
    await failureOf(pay());
    const owner = JSON.stringify(['https://api.test/v1', 'acme']);
    const record = await store.intents.get(owner, 'pay:7');
    await store.intents.swap(owner, 'pay:7', record, {
      ...record,
      createdAt: record.createdAt - RETENTION / 2,
    });
    const id = await queue();

    const impatient = outboxOn(store, {}, { idempotency: { retention: RETENTION / 2 } }).outbox;
    expect(await impatient.flush()).toEqual({ delivered: 0, pending: 0, parked: 1 });
    expect(await outbox.get(id)).toMatchObject({ reason: 'expired', outcome: 'unknown' });
    await expect(impatient.add('POST', 'payments', { ...paying(), id: 'b' })).rejects.toMatchObject({
      reason: 'expired',
      outcome: 'unknown',
    });

    await outbox.retry(id, { force: true });
    await outbox.flush();
    await pay();
    expect(keysOf(seen).map((key) => key === keysOf(seen)[1])).toEqual([false, true, true]);
  });

  test('an entry whose key was refused joins the payment that has since been made under its intent', async () => {
    const { outbox, pay, queue, delivered } = await setUp();
    const declined = reply(402, {}, { 'idempotent-replayed': 'true' });
    const seen = answer(networkError, declined, reply(201, {}), declined, reply(201, {}));
    await queue();
    await outbox.flush();
    await failureOf(pay());
    await pay();
    await outbox.flush({ now: true });
    expect(keysOf(seen).map((key) => key === keysOf(seen)[0])).toEqual([true, true, false, true, false]);
    expect([keysOf(seen)[4], delivered.length]).toEqual([keysOf(seen)[2], 1]);
  });

  test('a DELETE whose intent has gone takes the name again, since its key would never expire', async () => {
    const { api, outbox } = await setUp();
    const seen = answer(networkError, reply(403, {}, { 'idempotent-replayed': 'true' }), reply(204));
    await outbox.add('DELETE', 'notes/1', { intent: 'drop' });
    await outbox.flush();
    await failureOf(api.delete('notes/1', { intent: 'drop' }));
    await outbox.flush({ now: true });
    await api.delete('notes/1', { intent: 'drop' });
    expect(keysOf(seen).map((key) => key === keysOf(seen)[3])).toEqual([false, false, true, true]);
  });

  test('an entry keeps its key although its intent is pruned', async () => {
    const { api, outbox, pay, queue } = await setUp();
    const seen = answer(reply(201, {}));
    await pay();
    await queue();
    expect(await api.intents.prune({ olderThan: 0 })).toBe(1);
    await outbox.flush();
    expect(keysOf(seen)).toEqual([expect.any(String), keysOf(seen)[0]]);
  });
}
