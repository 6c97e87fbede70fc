import { later } from 'surefetch/outbox';
import { expect, test } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { HOUR, queueOf } from '../../stores/samples.js';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { clientOn, createGate, keysOf, outboxOn, pathsOf, range, workerOn } from './setup.js';

export function operatorContract(backend: Backend, answer: Answer) {
  async function setUp(options = {}) {
    const open = await backend();
    const store = open();
    return { open, store, ...outboxOn(store, options) };
  }

  test('an entry waits for its runAt and holds up its lane, wherever in it it was added', async () => {
    const { outbox } = await setUp();
    const seen = answer(reply(204));
    const runAt = Date.now() + HOUR;
    await outbox.add('POST', 'alone', { id: 'alone', runAt: new Date(runAt) });
    await outbox.add('POST', 'first', { lane: 'lane', runAt: 0 });
    await outbox.add('POST', 'second', { id: 'second', lane: 'lane', runAt });
    await outbox.add('POST', 'third', { lane: 'lane' });
    await outbox.flush();
    await outbox.resume();
    expect(await outbox.flush({ now: true })).toEqual({ delivered: 0, pending: 3, parked: 0 });
    const waiting = { dueAt: runAt, attempts: 0, outcome: 'not-applied' };
    expect(await outbox.list()).toMatchObject([waiting, waiting, { dueAt: undefined }]);

    expect(await outbox.update('second', { runAt: Date.now() - 1000 })).toBe(true);
    await outbox.flush();
    expect(pathsOf(seen)).toEqual(['first', 'second', 'third']);
  });

  test('a worker that dies holding an entry before its runAt leaves no doubt', async () => {
    const { store, outbox } = await setUp();
    const queue = queueOf(store);
    await outbox.add('POST', 'reminders', { id: 'a', runAt: Date.now() + HOUR });
    await queue.claim({ token: 'claim:dead', leaseMs: 0, dueBy: Date.now() + 2 * HOUR });
    await outbox.flush();
    expect(await outbox.get('a')).toMatchObject({ outcome: 'not-applied', sending: false });
  });

  test('update changes an entry in its place, and only what it is given', async () => {
    const { outbox, delivered } = await setUp();
    const seen = answer(reply(204));
    const headers = { 'if-match': '"1"', 'x-kept': 'yes', 'x-dropped': 'no' };
    await outbox.add('POST', 'first', { lane: 'lane' });
    const query = { kept: 1, dropped: 1, filter: { old: 1 } };
    const id = await outbox.add('PATCH', 'notes', {
      lane: 'lane',
      json: { n: 1 },
      headers,
      query,
      meta: 'a',
    });
    await outbox.add('POST', 'last', { lane: 'lane' });
    const changes = [
      { json: { n: 2 } },
      { headers: { 'If-Match': '"2"', 'x-dropped': undefined } },
      { query: { dropped: null, filter: { new: 'a&b' } }, timeout: 9000 },
      { meta: 'b' },
    ];
    for (const change of changes) expect(await outbox.update(id, change)).toBe(true);
    await outbox.flush();

    expect(pathsOf(seen)).toEqual(['first', 'notes', 'last']);
    const sent = seen[1];
    expect(sent.text).toBe('{"n":2}');
    expect(Object.fromEntries(sent.url.searchParams)).toEqual({ kept: '1', 'filter[new]': 'a&b' });
    expect(Object.fromEntries(sent.headers)).toMatchObject({
      'if-match': '"2"',
      'x-kept': 'yes',
      'content-type': 'application/json',
    });
    expect([sent.headers.has('x-dropped'), delivered[1].meta]).toEqual([false, 'b']);
  });

  test('update gives false for an entry that is gone, being sent or in doubt', async () => {
    const { outbox } = await setUp();
    const gate = createGate();
    answer(gate.before(networkError));
    const id = await outbox.add('POST', 'notes', { json: 1 });
    const flushed = outbox.flush();
    await gate.reached;
    expect(await outbox.update(id, { json: 2 })).toBe(false);
    gate.open();
    await flushed;
    expect([await outbox.update(id, { json: 3 }), await outbox.update('gone', { json: 3 })]).toEqual([
      false,
      false,
    ]);
    expect((await outbox.get(id)).body).toBe(1);
    await expect(outbox.update(id, { lane: 'other' })).rejects.toThrow('lane is not an option');
  });

  test('an entry that is updated after a 429 gets a new key, and still waits as the server asked', async () => {
    const { outbox } = await setUp();
    const seen = answer(reply(429, {}, { 'retry-after': '3600' }), reply(204));
    const id = await outbox.add('POST', 'notes', { json: 1 });
    await outbox.flush();
    await outbox.update(id, { json: 2, runAt: 0 });
    expect((await outbox.get(id)).dueAt).toBeGreaterThan(Date.now() + HOUR / 2);
    await outbox.resume();
    await outbox.flush();
    expect([seen[1].text, new Set(keysOf(seen)).size]).toEqual(['2', 2]);
  });

  test('rival updates both take effect', async () => {
    const { open, outbox } = await setUp();
    const id = await outbox.add('POST', 'notes', { json: 1, meta: 1 });
    await Promise.all([outbox.update(id, { json: 2 }), outboxOn(open()).outbox.update(id, { meta: 2 })]);
    expect(await outbox.get(id)).toMatchObject({ body: 2, meta: 2 });
  });

  test('update keeps the later values that it does not replace, and takes new ones', async () => {
    const { outbox } = await setUp({ resolve: (ref) => ref.toUpperCase() });
    const seen = answer(reply(204));
    const id = await outbox.add('PUT', 'notes/{id}', { params: { id: later('id') }, json: later('gone') });
    await outbox.update(id, { json: [later('new')], headers: { 'if-match': later('etag') } });
    await outbox.flush();
    expect([pathsOf(seen), seen[0].text, seen[0].headers.get('if-match')]).toEqual([
      ['notes/ID'],
      '["NEW"]',
      'ETAG',
    ]);
  });

  test('an entry under an intent is updated with its intent, unless a direct call may have sent it', async () => {
    const { store, outbox } = await setUp();
    const seen = answer(networkError, reply(204));
    const pay = (intent, json) => clientOn(store).post('payments', { json, intent });
    const shared = await outbox.add('POST', 'payments', { json: 1, intent: 'shared' });
    await failureOf(pay('shared', 1));
    expect(await outbox.update(shared, { json: 2 })).toBe(false);
    await outbox.discard(shared);

    await outbox.update(await outbox.add('POST', 'payments', { json: 1, intent: 'own' }), { json: 2 });
    await outbox.flush();
    await pay('own', 2);
    expect([seen[1].text, keysOf(seen)[2]]).toEqual(['2', keysOf(seen)[1]]);
  });

  test('a conflict is settled by retry with the server’s ETag, and the edits keep their order', async () => {
    const etags = new Map();
    const onDelivered = ({ id, headers }) => etags.set(id, headers.get('etag'));
    const { outbox } = await setUp({ onDelivered, resolve: (id) => etags.get(id) });
    const note = { version: 2, text: 'theirs' };
    answer(({ headers, text }) => {
      const isCurrent = headers.get('if-match') === `"${note.version}"`;
      if (isCurrent) Object.assign(note, { version: note.version + 1, text });
      return new Response(null, { status: isCurrent ? 204 : 412, headers: { etag: `"${note.version}"` } });
    });
    await outbox.add('PUT', 'note', {
      id: 'older',
      body: 'older',
      headers: { 'if-match': '"1"' },
      lane: 'note',
    });
    await outbox.add('PUT', 'note', { body: 'newer', headers: { 'if-match': later('older') }, lane: 'note' });
    await outbox.flush();
    const { problem } = await outbox.get('older');
    await outbox.retry('older', { headers: { 'if-match': problem.headers.etag } });
    expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
    expect(note).toEqual({ version: 4, text: 'newer' });
  });

  test('retry takes new headers for an entry in doubt, under its key, and a new query only with force', async () => {
    const { outbox } = await setUp();
    const seen = answer(reply(501), reply(204));
    const id = await outbox.add('POST', 'payments', { query: { amount: 1 } });
    await outbox.flush();
    await expect(outbox.retry(id, { query: { amount: 2 } })).rejects.toThrow('force: true');
    await outbox.retry(id, { headers: { 'api-version': '2' }, query: { amount: 1 } });
    await outbox.flush();
    expect([seen[1].headers.get('api-version'), keysOf(seen)[1]]).toEqual(['2', keysOf(seen)[0]]);
  });

  test('a pause shows in stats, in any outbox, and resume ends it', async () => {
    const { open, outbox } = await setUp({ concurrency: 1 });
    const seen = answer(reply(503, {}, { 'retry-after': '3600' }), reply(204));
    for (const _ of range(3)) await outbox.add('POST', 'payments');
    await outbox.flush();
    const operator = workerOn(open()).outbox;
    const { pausedUntil } = await operator.scope('acme').stats();
    expect(Math.abs(pausedUntil - Date.now() - HOUR)).toBeLessThan(60_000);
    expect([(await outbox.stats()).pausedUntil, (await operator.stats()).pausedUntil]).toEqual([
      pausedUntil,
      undefined,
    ]);

    await operator.scope('other').resume();
    expect([(await outbox.flush()).delivered, seen.length]).toEqual([0, 1]);
    await operator.scope('acme').resume();
    expect((await outbox.stats()).pausedUntil).toBeUndefined();
    expect(await outbox.flush()).toEqual({ delivered: 3, pending: 0, parked: 0 });
  });

  test('a list is filtered by reason and paged by cursor, while its entries are being discarded', async () => {
    const { outbox } = await setUp({ maxAttempts: 1 });
    answer(({ text }) => new Response(null, { status: text % 3 === 0 ? 503 : 422 }));
    for (const index of range(9)) await outbox.add('POST', 'notes', { id: `${index}`, json: index });
    await outbox.flush();
    expect(await outbox.stats()).toMatchObject({ parked: 9, byReason: { exhausted: 3, rejected: 6 } });

    const pages = [];
    for (let after: string; ; ) {
      const page = await outbox.list({ reason: 'rejected', limit: 4, after });
      if (page.length === 0) break;
      pages.push(page.map(({ id }) => id).join(''));
      after = page.at(-1).cursor;
      await outbox.discard(page.at(-1).id);
    }
    expect(pages).toEqual(['1245', '78']);
    await expect(outbox.list({ reason: 'bored' })).rejects.toThrow('reason must be');
  });

  test('a form is stored encoded', async () => {
    const { outbox } = await setUp();
    const seen = answer(reply(204));
    await outbox.add('POST', 'charges', { form: { amount: 5, metadata: { order: 'a&b' } } });
    await outbox.flush();
    expect(seen[0].headers.get('content-type')).toMatch(/^application\/x-www-form-urlencoded/);
    expect(Object.fromEntries(new URLSearchParams(seen[0].text))).toEqual({
      amount: '5',
      'metadata[order]': 'a&b',
    });
  });
}
