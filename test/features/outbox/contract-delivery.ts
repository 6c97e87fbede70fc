import { expect, test, vi } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { HOUR, queueOf } from '../../stores/samples.js';
import { networkError, reply } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { createGate, elapse, keysOf, outboxOn, PATIENTLY, pathsOf, slowBlob } from './setup.js';

export function deliveryContract(backend: Backend, answer: Answer) {
  test('an entry outlives its outbox, and goes out under its stored key with the credentials of the day', async () => {
    const open = await backend();
    const seen = answer(reply(201, { paid: true }));
    const old = outboxOn(open(), {}, { auth: () => 'Bearer old', headers: { 'x-app': 'old' } }).outbox;
    const id = await old.add('post', 'orders/{id}/pay', {
      params: { id: 'a/b' },
      query: { tag: ['x', 'y'] },
      headers: { 'X-Reason': 'gift' },
      json: { amount: 5 },
      meta: { order: 7 },
      lane: 'lane',
    });
    const info = { id, method: 'POST', path: 'orders/a%2Fb/pay', lane: 'lane', meta: { order: 7 } };
    const state = { state: 'pending', outcome: 'not-applied', attempts: 0, sending: false };
    const { addedAt } = await queueOf(open()).get(id);
    expect(await old.list()).toEqual([
      { ...info, ...state, addedAt, dueAt: addedAt, cursor: expect.any(String) },
    ]);
    const { idempotencyKey, body } = await old.get(id);
    expect(body).toEqual({ amount: 5 });
    expect((await queueOf(open()).get(id)).record).not.toMatch(/Bearer|x-app/);
    expect(seen).toEqual([]);

    const { outbox, delivered } = outboxOn(
      open(),
      {},
      { auth: () => 'Bearer new', headers: { 'x-app': 'new' } },
    );
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
    expect(seen).toMatchObject([{ method: 'POST', text: '{"amount":5}' }]);
    expect(seen[0].url.href).toBe('https://api.test/v1/orders/a%2Fb/pay?tag=x&tag=y');
    expect(Object.fromEntries(seen[0].headers)).toMatchObject({
      authorization: 'Bearer new',
      'content-type': 'application/json',
      'idempotency-key': `"${idempotencyKey}"`,
      'x-app': 'new',
      'x-reason': 'gift',
    });
    const event = { id, meta: { order: 7 }, scope: 'acme', data: { paid: true }, status: 201 };
    expect(delivered).toEqual([{ ...event, headers: expect.any(Headers) }]);
    expect(delivered[0].headers.get('content-type')).toBe('application/json');
    expect(await outbox.get(id)).toBeUndefined();
  });

  test('text, bytes, a Blob and no body go out as they came in', async () => {
    const { outbox } = outboxOn((await backend())());
    const seen = answer(reply(204));
    const blob = new Blob([Uint8Array.of(0, 255)], { type: 'image/png' });
    for (const body of ['\ufeffé\0', '', Uint8Array.of(1, 2, 3).subarray(1), blob, undefined]) {
      await outbox.add('POST', 'notes', { body, lane: 'lane' });
    }
    await outbox.flush();
    expect(seen.map(({ headers, bytes }) => [headers.get('content-type'), ...bytes])).toEqual([
      ['text/plain;charset=UTF-8', 0xef, 0xbb, 0xbf, 0xc3, 0xa9, 0],
      ['text/plain;charset=UTF-8'],
      [null, 2, 3],
      ['image/png', 0, 255],
      [null],
    ]);
  });

  test('a form with a file is the same bytes on every claim', async () => {
    const open = await backend();
    const { outbox } = outboxOn(open());
    const seen = answer(networkError, reply(204));
    const form = new FormData();
    form.set('note', 'lunch');
    form.set('file', new File(['scan'], 'receipt.png'));
    await outbox.add('POST', 'receipts', { body: form });
    await outbox.flush();
    await elapse(open());
    await outboxOn(open()).outbox.flush();

    expect(seen[1].text).toBe(seen[0].text);
    const sent = await new Response(seen[1].bytes, { headers: seen[1].headers }).formData();
    const file = sent.get('file') as File;
    expect([sent.get('note'), file.name, await file.text()]).toEqual(['lunch', 'receipt.png', 'scan']);
  });

  test('an id that is already queued adds nothing, and rejects another request', async () => {
    const { outbox } = outboxOn((await backend())());
    const seen = answer(reply(204));
    expect(await outbox.add('POST', 'first', { id: 'once' })).toBe('once');
    expect(await outbox.add('post', 'first', { id: 'once', meta: 'again' })).toBe('once');
    const others = [
      ['POST', 'second'],
      ['PUT', 'first'],
      ['POST', 'first', { query: { a: 1 } }],
      ['POST', 'first', { json: {} }],
      ['POST', 'first', { headers: { 'if-match': '"1"' } }],
    ] as const;
    for (const [method, path, options] of others) {
      const refusal = { name: 'OutboxError', reason: 'conflict', outcome: 'not-applied', id: 'once' };
      await expect(outbox.add(method, path, { id: 'once', ...options })).rejects.toMatchObject(refusal);
    }
    await outbox.flush();
    expect(pathsOf(seen)).toEqual(['first']);
  });

  test('an outbox sees only the entries of its own base URL and scope', async () => {
    const store = (await backend())();
    const seen = answer(reply(204));
    const id = await outboxOn(store).outbox.add('POST', 'payments');
    for (const client of [{ scope: 'other' }, { baseUrl: 'https://api.test/v2' }]) {
      const { outbox } = outboxOn(store, {}, client);
      expect(await outbox.flush()).toEqual({ delivered: 0, pending: 0, parked: 0 });
      expect([await outbox.list(), await outbox.get(id), await outbox.discard(id)]).toEqual([
        [],
        undefined,
        false,
      ]);
    }
    expect(seen).toEqual([]);
  });

  test('adds that are not awaited keep their order in a lane, behind a slow file too', async () => {
    const { outbox } = outboxOn((await backend())());
    const seen = answer(reply(204));
    const gate = createGate();
    const adds = [slowBlob(gate), 'b', 'c', 'd'].map((body) =>
      outbox.add('POST', 'notes', { body, lane: 'l' }),
    );
    await outbox.add('POST', 'notes', { body: 'other lane' });
    await outbox.flush();
    gate.open();
    await Promise.all(adds);
    await outbox.flush();
    expect(seen.map(({ text }) => text)).toEqual(['other lane', 'file', 'b', 'c', 'd']);
  });

  test('outboxes that share a store send each entry once, and each lane one at a time', async () => {
    const open = await backend();
    const rivals = [outboxOn(open()).outbox, outboxOn(open()).outbox, outboxOn(open()).outbox];
    const log = { a: [], b: [] };
    answer(async ({ url, text }) => {
      const lane = log[url.pathname.at(-1)];
      lane.push(text);
      await new Promise(setImmediate);
      lane.push('end');
      return new Response();
    });
    for (const body of '123') for (const lane of 'ab') await rivals[0].add('POST', lane, { body, lane });
    await Promise.all(rivals.map((rival) => rival.flush()));
    const inOrder = ['1', 'end', '2', 'end', '3', 'end'];
    expect(log).toEqual({ a: inOrder, b: inOrder });
  });

  test('Retry-After is stored, so another outbox waits for it too', async () => {
    const open = await backend();
    const { outbox } = outboxOn(open(), {}, { retry: { limit: 3, baseDelay: 0 } });
    const seen = answer(reply(429, {}, { 'retry-after': '7200' }));
    const id = await outbox.add('POST', 'payments');
    const queue = queueOf(open());
    const before = await queue.now();
    await outbox.flush();
    expect(await outboxOn(open()).outbox.flush()).toEqual({ delivered: 0, pending: 1, parked: 0 });
    expect(seen).toHaveLength(1);
    const [{ dueAt }] = (await queue.claim({ dueBy: before + 3 * HOUR })).entries;
    expect(dueAt).toBeGreaterThanOrEqual(before + 2 * HOUR);
    expect((await outbox.get(id)).problem).toMatchObject({ status: 429 });
  });

  test('an entry stays until onDelivered has resolved, which may therefore run twice', async () => {
    const store = (await backend())();
    const seen = answer(reply(201, {}));
    const full = new Error('The ledger is full.');
    const onDelivered = vi.fn().mockRejectedValueOnce(full);
    const { outbox, errors } = outboxOn(store, { onDelivered });
    await outbox.add('POST', 'payments');
    expect(await outbox.flush()).toEqual({ delivered: 0, pending: 1, parked: 0 });
    expect(await outbox.list()).toMatchObject([{ state: 'pending', outcome: 'applied' }]);
    expect(errors).toEqual([full]);
    await elapse(store);
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
    expect(onDelivered).toHaveBeenCalledTimes(2);
    expect(keysOf(seen)[1]).toBe(keysOf(seen)[0]);
  });

  test('a claim records doubt before the request leaves, and a refusal undoes it', async () => {
    const open = await backend();
    const gate = createGate();
    const { outbox } = outboxOn(open(), {}, { auth: () => gate.wait().then(() => 'Bearer token') });
    answer(reply(429));
    const id = await outbox.add('POST', 'payments');
    const flushed = outbox.flush();
    await gate.reached;
    expect(await outboxOn(open()).outbox.get(id)).toMatchObject({ outcome: 'unknown', attempts: 1 });
    gate.open();
    await flushed;
    expect(await outbox.get(id)).toMatchObject({ outcome: 'not-applied', attempts: 1 });
  });

  test('a stale lease holder cannot settle', async () => {
    const open = await backend();
    const [stale, fresh] = [outboxOn(open()), outboxOn(open())];
    const gate = createGate();
    answer(gate.before(reply(422)), reply(503));
    await stale.outbox.add('POST', 'payments');
    const flushed = stale.outbox.flush();
    await gate.reached;
    await elapse(open());
    await fresh.outbox.flush();
    gate.open();
    expect(await flushed).toEqual({ delivered: 0, pending: 1, parked: 0 });
    expect(await fresh.outbox.list()).toMatchObject([{ state: 'pending', outcome: 'unknown', attempts: 2 }]);
    expect(stale.parked).toEqual([]);
  });

  test('a stale lease holder cannot remove an entry that has since been added anew', async () => {
    const open = await backend();
    const [stale, fresh] = [outboxOn(open()).outbox, outboxOn(open()).outbox];
    const gate = createGate();
    answer(gate.before(reply(204)), reply(204));
    await stale.add('POST', 'first', { id: 'a' });
    const flushed = stale.flush();
    await gate.reached;
    await elapse(open());
    await fresh.flush();
    await fresh.add('POST', 'second', { id: 'a' });
    gate.open();
    expect(await flushed).toEqual({ delivered: 0, pending: 1, parked: 0 });
    expect(await fresh.list()).toMatchObject([{ id: 'a', path: 'second' }]);
  });

  test('a started outbox sends what is queued, and then what is added', async () => {
    const { outbox, delivered } = outboxOn((await backend())());
    const seen = answer(reply(204));
    await outbox.add('POST', 'before');
    outbox.start();
    await vi.waitFor(() => expect(delivered).toHaveLength(1), PATIENTLY);
    await outbox.add('POST', 'after');
    await vi.waitFor(() => expect(delivered).toHaveLength(2), PATIENTLY);
    await outbox.stop();
    expect(pathsOf(seen)).toEqual(['before', 'after']);
    expect(await outbox.list()).toEqual([]);
  });

  test.each([1, 8])(
    'a flush ends while a started outbox is never idle (concurrency %i)',
    async (concurrency) => {
      const store = (await backend())();
      let streaming = true;
      async function onDelivered() {
        if (streaming) await outbox.add('POST', 'stream');
      }
      const { outbox } = outboxOn(store, { concurrency, onDelivered });
      const seen = answer(reply(204));
      for (const path of ['stream', 'stream']) await outbox.add('POST', path);
      for (const path of 'abc') await outbox.add('POST', path, { lane: 'lane' });
      outbox.start();
      await outbox.flush();
      streaming = false;
      await outbox.stop();
      expect(pathsOf(seen).filter((path) => path !== 'stream')).toEqual(['a', 'b', 'c']);
      expect((await outbox.list()).filter(({ lane }) => lane)).toEqual([]);
    },
  );
}
