// What must hold of the files in release-0.2.0. Each has the same entries and intents, and one scope's pause.
import type { Store } from 'surefetch';
import { createOutbox, later } from 'surefetch/outbox';
import { expect } from 'vitest';
import { clientOn } from '../features/outbox/setup.js';
import { HOUR } from './samples.js';

/** Two minutes after the files were written, when a dead worker's lease is over. Each case starts at this time. */
export const OPENED_AT = 1_798_716_320_000;

function workerOn(store: Store) {
  const seen = [];
  async function fetch(request: Request) {
    const body = Buffer.from(await request.arrayBuffer()).toString('latin1');
    seen.push({
      line: `${new URL(request.url).pathname} ${body}`,
      key: request.headers.get('idempotency-key'),
    });
    return new Response(null, { status: 204 });
  }
  const api = clientOn(store, { fetch });
  const outbox = createOutbox(api, { scopes: 'all', resolve: (ref) => `${ref}-7` });
  return {
    api,
    outbox,
    seen,
    takeLines: () =>
      seen
        .splice(0)
        .map(({ line }) => line)
        .sort(),
  };
}

export const cases: Record<string, (store: Store, text: string) => Promise<void>> = {
  async 'every entry opens whole, and goes out in its turn under its stored key'(store, text) {
    const { api, outbox, seen, takeLines } = workerOn(store);
    expect(await outbox.list()).toMatchObject([
      { id: 'parked', scope: 'acme', reason: 'rejected', outcome: 'not-applied', attempts: 1 },
      { id: 'in-doubt', lane: 'l', meta: { n: 2 }, outcome: 'unknown', sending: false },
      { id: 'behind', lane: 'l', outcome: 'not-applied', dueAt: undefined },
      { id: 'backoff', outcome: 'not-applied', attempts: 1, lastError: { name: 'NetworkError' } },
      { id: 'intent', outcome: 'unknown', attempts: 0 },
      { id: 'later', lane: 'm', outcome: 'not-applied' },
      { id: 'told-to-wait', scope: 'globex', outcome: 'unknown', lastError: { status: 503 } },
      { id: 'paused', scope: 'globex', outcome: 'not-applied', attempts: 0 },
      { id: 'claimed', scope: 'initech', outcome: 'unknown', attempts: 1 },
    ]);
    expect(await outbox.get('parked')).toMatchObject({ body: { amount: 0 }, problem: { title: 'Too low' } });
    const isUnderStoredKey = ({ key }) => text.includes(JSON.parse(key));

    await outbox.flush();
    expect(seen.every(isUnderStoredKey)).toBe(true);
    expect(takeLines()).toEqual([
      '/v1/orders/order-7/notes {"order":"order-7"}',
      '/v1/payments {"amount":1}',
      '/v1/payments {"amount":3}',
    ]);
    expect(await api.intents.get('pay:1')).toMatchObject({ state: 'done' });

    await outbox.flush({ now: true });
    await api.post('payments', { json: { amount: 9 }, intent: 'pay:done' });
    expect(seen.every(isUnderStoredKey)).toBe(true);
    expect(takeLines()).toEqual([
      '/v1/notes/1 \x00\xff',
      '/v1/payments {"amount":2}',
      '/v1/payments {"amount":4}',
      '/v1/payments {"amount":9}',
    ]);
  },

  async 'an entry that is added again is known for the same one'(store) {
    const { outbox } = workerOn(store);
    await outbox.add('POST', 'payments', { id: 'in-doubt', json: { amount: 2 } });
    await outbox.add('POST', 'payments', { id: 'intent', json: { amount: 1 }, intent: 'pay:1' });
    const order = later('order');
    await outbox.add('POST', 'orders/{id}/notes', { id: 'later', params: { id: order }, json: { order } });
    expect(await outbox.stats()).toMatchObject({ pending: 8, parked: 1, byReason: { rejected: 1 } });
  },

  async 'a stored pause holds, shows in stats and ends by resume'(store) {
    const { outbox, takeLines } = workerOn(store);
    const globex = outbox.scope('globex');
    await outbox.flush({ now: true });
    takeLines();
    const { pending, pausedUntil } = await globex.stats();
    expect(pending).toBe(2);
    expect((pausedUntil - Date.now()) / HOUR).toBeCloseTo(20, 0);

    await globex.resume();
    const restarted = workerOn(store);
    expect((await restarted.outbox.scope('globex').stats()).pausedUntil).toBeUndefined();
    await outbox.flush();
    expect(takeLines()).toEqual(['/v1/payments {"amount":5}', '/v1/payments {"amount":6}']);
  },
};
