import { readFileSync } from 'node:fs';
import type { Store } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect } from 'vitest';
import { clientOn } from '../features/outbox/setup.js';

/** A dump of what format version 1 stores. A new format gets a new folder, and this one never changes. */
export function readVersion1(file: string) {
  return readFileSync(new URL(`version-1/${file}`, import.meta.url), 'utf8');
}

/** The dumps hold the same: two intents, and three entries. Each must go out under its stored key. */
export async function expectVersion1ToOpen(store: Store) {
  const seen = [];
  async function fetch(request: Request) {
    const [key, reason] = ['idempotency-key', 'x-reason'].map((name) => request.headers.get(name));
    const body = Buffer.from(await request.arrayBuffer()).toString('latin1');
    seen.push({ line: `${request.method} ${request.url}`, key, reason, body });
    return new Response(null, { status: 204 });
  }
  const api = clientOn(store, { fetch, idempotency: { retention: Infinity } });

  expect(await api.intents.get('pay:é')).toMatchObject({ state: 'pending', createdAt: 1_700_000_000_000 });
  expect(await api.intents.get('receipt')).toMatchObject({ state: 'done' });
  const form = new FormData();
  form.set('file', new File(['scan'], 'receipt.png'));
  await api.post('payments', { json: { amount: 5 }, intent: 'pay:é' });
  await api.post('receipts', { body: form, intent: 'receipt' });
  expect(seen.splice(0).map(({ key }) => key)).toEqual([
    '"11111111-1111-4111-8111-111111111111"',
    '"22222222-2222-4222-8222-222222222222"',
  ]);

  const outbox = createOutbox(api);
  expect(await outbox.list()).toMatchObject([
    { id: 'in-doubt', lane: 'order', meta: { order: 7 }, state: 'pending', outcome: 'unknown', attempts: 1 },
    { id: 'behind', lane: 'order', state: 'pending', outcome: 'not-applied' },
    { id: 'parked', state: 'parked', reason: 'rejected', outcome: 'not-applied' },
  ]);
  expect(await outbox.get('parked')).toMatchObject({ body: 'text', problem: { title: 'Too late' } });
  await outbox.add('DELETE', 'notes/2', { lane: 'order' });
  expect(await outbox.flush()).toEqual({ delivered: 3, pending: 0, parked: 1 });
  expect(seen).toMatchObject([
    {
      line: 'POST https://api.test/v1/orders/7/pay?notify=true',
      key: '"33333333-3333-4333-8333-333333333333"',
      reason: 'gift',
      body: '{"amount":5}',
    },
    { line: 'PUT https://api.test/v1/notes/1', key: null, body: '\x00\xff' },
    { line: 'DELETE https://api.test/v1/notes/2' },
  ]);
}

/** A file that the release itself wrote. */
export const releasedFile = (name: string, release = '0.1.1') =>
  new URL(`release-${release}/${name}`, import.meta.url);

/**
 * Each file holds a pending intent and four entries: one parked, one in doubt, one behind that in its lane, and
 * one of another scope whose worker died with it. Each must go out under a key that `text`, the file, holds.
 */
export async function expectReleaseToOpen(store: Store, text: string) {
  const seen = new Map();
  async function fetch(request: Request) {
    seen.set(
      Buffer.from(await request.arrayBuffer()).toString('latin1'),
      request.headers.get('idempotency-key'),
    );
    return new Response(null, { status: 204 });
  }
  const api = clientOn(store, { fetch, idempotency: { retention: Infinity } });
  const outbox = createOutbox(api, { scopes: 'all' });
  expect(await outbox.list()).toMatchObject([
    { id: 'parked', scope: 'acme', reason: 'rejected', outcome: 'not-applied', attempts: 1 },
    { id: 'in-doubt', lane: 'l', meta: { n: 2 }, outcome: 'unknown', addedAt: expect.any(Number) },
    { id: 'behind', lane: 'l', outcome: 'not-applied' },
    { id: 'claimed', scope: 'globex', outcome: 'unknown', attempts: 1 },
  ]);
  expect(await outbox.get('parked')).toMatchObject({ body: { amount: 0 }, problem: { title: 'Too low' } });

  await outbox.add('POST', 'payments', { json: { amount: 1 }, intent: 'pay:1' });
  await outbox.add('POST', 'payments', { id: 'in-doubt', json: { amount: 2 } });
  // On a machine whose clock is behind the files' times, a lane takes a flush for each entry.
  await outbox.flush();
  expect(await outbox.flush()).toMatchObject({ pending: 0, parked: 1 });
  expect([seen.size, seen.get('\x00\xff')]).toEqual([4, null]);
  for (const amount of [1, 2, 3]) expect(text).toContain(JSON.parse(seen.get(`{"amount":${amount}}`)));
}
