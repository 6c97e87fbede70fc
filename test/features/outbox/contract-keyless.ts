import { later } from 'surefetch/outbox';
import { expect, test, vi } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { HOUR, queueOf } from '../../stores/samples.js';
import { failureOf } from '../../support/failure-of.js';
import { networkError, QUICK, reply } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { clientOn, createGate, elapse, keysOf, outboxOn, RETENTION } from './setup.js';

const FOUND = { outcome: 'applied', data: { id: 7 } };
const MISSING = { outcome: 'not-applied' };

export function keylessContract(backend: Backend, answer: Answer) {
  async function setUp(client = {}, options = {}) {
    const store = (await backend())();
    const reopen = (more = {}) => outboxOn(store, options, { idempotency: false, ...client, ...more });
    return { store, reopen, ...reopen() };
  }

  test('an entry with no key is retried for as long as it is known not to have been applied', async () => {
    const { outbox, delivered } = await setUp();
    const seen = answer(reply(429), reply(401), reply(201, {}));
    await outbox.add('POST', 'issues');
    for (const _flush of [1, 2, 3]) await outbox.flush({ now: true });
    expect([keysOf(seen), delivered.length]).toEqual([[null, null, null], 1]);
  });

  test.each([
    ['a lost answer', networkError],
    ['a 503', reply(503)],
    ['a 501', reply(501)],
  ])('after %s it is parked, and no worker resends it unless it is forced', async (_name, failure) => {
    const { outbox, reopen, parked } = await setUp({ retry: QUICK });
    const seen = answer(failure, reply(204));
    const id = await outbox.add('PATCH', 'issues/1');
    await outbox.flush();
    expect(parked).toMatchObject([
      { reason: 'unconfirmed', outcome: 'unknown', error: { outcome: 'unknown' } },
    ]);
    const keyed = reopen({ idempotency: { retention: RETENTION } }).outbox;
    for (const any of [outbox, keyed]) await expect(any.retry(id)).rejects.toThrow('force: true');
    await keyed.retry(id, { force: true });
    await keyed.flush();
    expect(keysOf(seen)).toEqual([null, null]);
  });

  test('one that a dead worker had claimed is not sent by a worker that has keys', async () => {
    const { store, outbox, reopen } = await setUp();
    const seen = answer(reply(204));
    await outbox.add('POST', 'issues');
    await queueOf(store).claim({ token: 'claim:dead', leaseMs: 0 });
    const { outbox: keyed, parked } = reopen({ idempotency: { retention: RETENTION } });
    await keyed.flush();
    expect([parked, seen]).toMatchObject([[{ reason: 'unconfirmed', outcome: 'unknown' }], []]);
  });

  test('a worker with no keys sends an entry under the key that it has, and never twice', async () => {
    const { store, outbox, parked } = await setUp({ retry: QUICK });
    const seen = answer(networkError);
    await outboxOn(store).outbox.add('POST', 'payments');
    for (const _flush of [1, 2]) await outbox.flush({ now: true });
    expect([keysOf(seen), parked]).toMatchObject([[expect.any(String)], [{ reason: 'expired' }]]);
  });

  test('a write that a check finds is delivered with the check’s data', async () => {
    const check = vi.fn(() => FOUND);
    const { outbox, delivered } = await setUp({ reconcile: { check } });
    const seen = answer(networkError);
    const request = { params: { id: 1 }, json: { reference: 'r' }, context: { order: 3 } };
    await outbox.add('POST', 'projects/{id}/issues', request);
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
    expect([delivered, seen.length]).toMatchObject([[{ data: { id: 7 }, reconciled: true }], 1]);
    expect(check.mock.calls).toMatchObject([
      [
        {
          method: 'POST',
          url: 'https://api.test/v1/projects/1/issues',
          route: 'projects/{id}/issues',
          body: { reference: 'r' },
          scope: 'acme',
          context: { order: 3 },
        },
      ],
    ]);
  });

  test('“not found” is believed only after `within`, however often it is asked', async () => {
    const { outbox, reopen } = await setUp({ reconcile: { within: HOUR, check: () => MISSING } });
    const seen = answer(networkError, reply(204));
    const id = await outbox.add('POST', 'issues');
    for (const _flush of [1, 2, 3]) await outbox.resume().then(outbox.flush);
    expect([await outbox.get(id), seen.length]).toMatchObject([{ state: 'pending', outcome: 'unknown' }, 1]);
    const later = reopen({ reconcile: { within: 0, check: () => MISSING } }).outbox;
    expect([(await later.flush({ now: true })).delivered, seen.length]).toEqual([1, 2]);
  });

  test('`within` counts from the end of a dead worker’s lease, and not from its claim', async () => {
    const { store, outbox } = await setUp({ reconcile: { within: HOUR, check: () => MISSING } });
    const seen = answer(reply(204));
    const queue = queueOf(store);
    await outbox.add('POST', 'issues', { id: 'a' });
    async function dieWithLeaseEnding(agoMs) {
      const [entry, now] = [await queue.get('a'), await queue.now()];
      const dead = { record, token: 'claim:dead', attempts: 1, doubtAt: now - 9 * HOUR };
      await queue.update('a', entry.token, { ...dead, delayUntil: now - agoMs });
      await outbox.flush();
    }
    const { record } = await queue.get('a');
    await dieWithLeaseEnding(HOUR / 2);
    expect(seen).toEqual([]);
    await dieWithLeaseEnding(2 * HOUR);
    expect(seen).toHaveLength(1);
  });

  test.each([
    ['throws', { within: 0, check: () => Promise.reject(new Error('Down.')) }],
    ['cannot tell', { within: 0, check: () => undefined }],
    ['has no `within`', { check: () => MISSING }],
  ])('a check that %s parks the entry at the deadline, and retry checks again', async (_name, reconcile) => {
    const { outbox, reopen, parked } = await setUp({ reconcile, deadline: 400, retry: { baseDelay: 100 } });
    const seen = answer(networkError);
    const id = await outbox.add('POST', 'issues');
    await vi.waitFor(async () => expect((await outbox.flush()).parked).toBe(1), { timeout: 15_000 });
    expect(parked).toMatchObject([{ reason: 'unconfirmed', outcome: 'unknown' }]);
    const mended = reopen({ reconcile: { check: () => FOUND }, deadline: undefined }).outbox;
    await mended.retry(id);
    expect([(await mended.flush()).delivered, seen.length]).toEqual([1, 1]);
  });

  test('if onDelivered throws, a check gives the data once more, or else the entry is parked as applied', async () => {
    const onDelivered = vi
      .fn()
      .mockRejectedValueOnce(new Error('A bug.'))
      .mockRejectedValueOnce(new Error('Again.'));
    const { outbox, reopen, parked } = await setUp({}, { onDelivered });
    const seen = answer(reply(201, {}));
    const id = await outbox.add('POST', 'issues');
    await outbox.flush();
    expect(parked).toMatchObject([{ reason: 'unconfirmed', outcome: 'applied' }]);

    const check = vi.fn(() => FOUND).mockReturnValueOnce(MISSING);
    const checking = reopen({ reconcile: { within: 0, check } }).outbox;
    await checking.retry(id);
    for (const _flush of [1, 2, 3]) await checking.flush({ now: true });
    expect([await outbox.list(), seen.length]).toEqual([[], 1]);
    expect(onDelivered).toHaveBeenLastCalledWith(expect.objectContaining({ data: { id: 7 } }));
  });

  test.each([undefined, 'pay'])(
    'a key that has expired is reconciled, and replaced (intent: %s)',
    async (intent) => {
      const client = {
        idempotency: { retention: RETENTION },
        reconcile: { within: 0, check: () => MISSING },
      };
      const { store, outbox, delivered } = await setUp(client);
      const seen = answer(networkError, reply(204));
      await outbox.add('POST', 'payments', { intent });
      await outbox.flush();
      await elapse(store, RETENTION);
      await outbox.flush();
      expect([delivered.length, new Set(keysOf(seen)).size]).toEqual([1, 2]);
      if (intent) expect(`"${(await clientOn(store).intents.get(intent)).key}"`).toBe(keysOf(seen)[1]);
    },
  );

  test('an entry that is added under an intent whose key has expired is in doubt until it is found', async () => {
    const client = { idempotency: { retention: 50 }, reconcile: { check: () => FOUND } };
    const { store, outbox, delivered } = await setUp(client);
    const seen = answer(networkError);
    await failureOf(clientOn(store).post('payments', { intent: 'pay' }));
    await new Promise((resolve) => setTimeout(resolve, 60));
    const id = await outbox.add('POST', 'payments', { intent: 'pay' });
    expect(await outbox.get(id)).toMatchObject({ outcome: 'unknown' });
    await outbox.flush();
    expect([delivered, seen.length]).toMatchObject([[{ reconciled: true }], 1]);
    expect(await clientOn(store).intents.get('pay')).toMatchObject({ state: 'done' });
  });

  test('its intent is a lasting name', async () => {
    const { outbox, delivered } = await setUp();
    const seen = answer(reply(201, {}));
    const add = (more = {}) => outbox.add('POST', 'issues', { json: 1, intent: 'ship:7', ...more });
    await Promise.all([add(), add(), add({ id: 'twin' })]);
    await outbox.flush();
    await add();
    await add({ id: 'late' });
    expect([await outbox.list(), seen.length, delivered.length]).toEqual([[], 1, 1]);
    await expect(add({ json: 2 })).rejects.toMatchObject({ name: 'IntentError', reason: 'conflict' });
  });

  test('a refusal frees the name, and an entry that is discarded in doubt leaves its doubt to the next', async () => {
    const { outbox, parked } = await setUp();
    const seen = answer(reply(422), networkError, reply(204));
    for (const json of [1, 2, 2]) {
      const id = await outbox.add('POST', 'issues', { json, intent: 'ship:7' });
      await outbox.flush();
      await outbox.discard(id);
    }
    expect(parked.map(({ reason }) => reason)).toEqual(['rejected', 'unconfirmed', 'unconfirmed']);
    expect(seen.map(({ text }) => text)).toEqual(['1', '2']);
  });

  test.each([
    ['the same id', {}],
    ['another id', { id: 'other' }],
    ['runAt', { runAt: 1 }],
    ['a later value', { headers: { 'if-match': later('a') } }],
  ])(
    'an entry that is added with %s after a discard in doubt is unknown from the start, and force sends it',
    async (_name, more) => {
      const { outbox, parked } = await setUp({}, { resolve: () => 'v1' });
      const seen = answer(reply(504), reply(201, {}));
      const add = (own = {}) => outbox.add('POST', 'issues', { json: 1, intent: 'ship:7', ...more, ...own });
      const first = await add({ id: undefined });
      await outbox.flush();
      await outbox.discard(first);

      const id = await add();
      expect(await outbox.get(id)).toMatchObject({ outcome: 'unknown' });
      expect(await outbox.update(id, { json: 2 })).toBe(false);
      await outbox.flush();
      expect([parked[1], seen.length]).toMatchObject([{ reason: 'unconfirmed', outcome: 'unknown' }, 1]);
      await outbox.retry(id, { json: 2, force: true });
      expect((await outbox.flush()).delivered).toBe(1);
      expect(seen.map(({ text }) => text)).toEqual(['1', '2']);
    },
  );

  test('force sends an entry whose name was abandoned by another request', async () => {
    const { outbox, parked } = await setUp();
    const seen = answer(reply(504), reply(201, {}));
    const add = (id, more = {}) => outbox.add('POST', 'issues', { id, json: 1, intent: 'ship:7', ...more });
    await add('first');
    await add('second', { runAt: Date.now() + HOUR });
    await outbox.update('second', { json: 2 });
    await outbox.flush();
    await outbox.discard('first');
    await outbox.update('second', { runAt: 0 });
    await outbox.flush();
    expect(parked[1]).toMatchObject({ id: 'second', reason: 'rejected' });

    await outbox.retry('second', { force: true });
    await outbox.flush();
    expect(seen.map(({ text }) => text)).toEqual(['1', '2']);
  });

  test('a PUT that was covered when it was added is not repeated by a worker with no reconcile', async () => {
    const { outbox, reopen, parked } = await setUp({ retry: QUICK });
    const seen = answer(networkError, reply(204));
    await reopen({ reconcile: { methods: ['PUT'], check: () => FOUND } }).outbox.add('PUT', 'issues/1');
    await outbox.flush();
    expect([parked, seen.length]).toMatchObject([[{ reason: 'unconfirmed' }], 1]);
  });

  test("with idempotency: false, an entry's own key header is sent, and counts as no key", async () => {
    const { outbox, parked } = await setUp({ retry: QUICK });
    const seen = answer(networkError, reply(204));
    await outbox.add('POST', 'issues', { headers: { 'idempotency-key': 'own' } });
    await outbox.flush();
    expect([parked, keysOf(seen)]).toMatchObject([[{ reason: 'unconfirmed' }], ['own']]);
  });

  test('an entry that takes the place of one that was discarded in flight waits for that attempt to end', async () => {
    const { outbox, reopen } = await setUp({ reconcile: { within: 0, check: () => MISSING } });
    const gate = createGate();
    const seen = answer(gate.before(reply(201, {})), reply(201, {}));
    const add = () => outbox.add('POST', 'issues', { json: 1, intent: 'ship:7' });
    const id = await add();
    const first = outbox.flush();
    await gate.reached;
    await outbox.discard(id);
    await add();
    const other = reopen().outbox;
    for (const _flush of [1, 2]) await other.flush({ now: true });
    expect([await outbox.get(id), seen.length]).toMatchObject([{ outcome: 'unknown' }, 1]);
    gate.open();
    await first;
  });

  test('the name stands for the request as it was delivered, after an update', async () => {
    const { outbox } = await setUp();
    const seen = answer(reply(429), reply(201, {}));
    const add = (json) => outbox.add('POST', 'issues', { json, intent: 'ship:7' });
    const id = await add(1);
    await outbox.flush();
    await outbox.update(id, { json: 2 });
    await outbox.flush({ now: true });
    await add(2);
    await expect(add(1)).rejects.toMatchObject({ reason: 'conflict', outcome: 'applied' });
    expect([await outbox.list(), seen.map(({ text }) => text)]).toEqual([[], ['1', '2']]);
  });

  test('a later value cannot pass an entry in doubt off as unsent', async () => {
    const { outbox, reopen } = await setUp();
    answer(networkError);
    const id = await outbox.add('POST', 'issues');
    await outbox.flush();
    const checking = reopen({ reconcile: { check: () => MISSING } }).outbox;
    await expect(checking.retry(id, { headers: { 'if-match': later('a') } })).rejects.toThrow('force: true');
    expect(await outbox.get(id)).toMatchObject({ state: 'parked', outcome: 'unknown' });
  });

  test('a name that a later release has stored is not written over', async () => {
    const { store, outbox } = await setUp();
    const seen = answer(reply(201, {}));
    await outbox.add('POST', 'issues', { intent: 'ship:7' });
    const [{ owner }] = await store.entries.list({ prefix: '' }, undefined, 1);
    const facts = { name: 'ship:7', key: 'k', fingerprint: '', state: 'pending', uses: 0, createdAt: 1 };
    await store.intents.swap(owner, 'ship:7', undefined, { ...facts, version: 2 });
    await expect(outbox.flush()).rejects.toThrow('format version 2');
    expect([await store.intents.get(owner, 'ship:7'), seen]).toMatchObject([{ version: 2 }, []]);
  });

  test('a direct call cannot use the name of a write that had no key', async () => {
    const { store, outbox } = await setUp();
    const seen = answer(reply(201, {}));
    const write = { json: 1, intent: 'ship:7' };
    await outbox.add('POST', 'issues', write);
    await outbox.flush();
    await expect(clientOn(store, { idempotency: false }).post('issues', write)).rejects.toThrow(TypeError);
    await expect(clientOn(store).post('issues', write)).rejects.toMatchObject({ reason: 'conflict' });
    expect(seen).toHaveLength(1);
  });
}
