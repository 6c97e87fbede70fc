import { describe, expect, test, vi } from 'vitest';
import { runToEnd } from '../../../rules/senders.js';
import { late, RETENTION, reset } from '../../../rules/server.js';
import { queueOf } from '../../../stores/samples.js';
import { stall, useFakeClock } from '../../../support/fakes.js';
import { reply } from '../../../support/mock-api.js';
import { pass, setUp } from './setup.js';

useFakeClock();

describe('a late attempt does not undo the next entry in its lane', () => {
  const WITHIN = 30_000;
  async function lane(method = 'PUT') {
    const check = vi.fn();
    const all = setUp({ reconcile: { within: WITHIN, check } });
    for (const [json, verb] of [method, 'PUT'].entries())
      await all.outbox.add(verb, 'notes/1', { json: json + 1, lane: 'note', id: `${json + 1}` });
    return { ...all, check };
  }

  test.each([
    ['PUT', 'a 504', reply(504), 1000],
    ['PUT', 'a reset', reset, WITHIN - 1],
    ['DELETE', 'a 502', reply(502), 10_000],
  ])('a %s with no key that gets %s', async (method, _, response, landsInMs) => {
    const { server, outbox, delivered, check } = await lane(method);
    server.play(late(landsInMs, response));
    outbox.start();
    await pass(WITHIN + 5000);

    expect(server.applied).toEqual(['1', '1', '2']);
    expect(delivered.map(({ id }) => id)).toEqual(['1', '2']);
    expect(check).not.toHaveBeenCalled();
  });

  test('resume and flush({ now }) do not skip the wait', async () => {
    const { server, outbox } = await lane();
    server.play(reply(504));
    await runToEnd(outbox.flush());
    await pass(WITHIN - 1000, WITHIN);
    await outbox.resume();
    await runToEnd(outbox.flush({ now: true }));
    expect(server.saw()).toBe('PUT');

    await pass(1001, 1001);
    expect(await runToEnd(outbox.flush())).toMatchObject({ delivered: 2 });
  });

  test('if a worker dies during the resend, the wait starts again at the end of its lease', async () => {
    const { server, store, outbox } = await lane();
    server.play(reply(504), stall);
    outbox.start();
    await pass(WITHIN + 1000, 1000);
    expect(server.saw()).toBe('PUT, PUT');
    const queue = queueOf(store);
    const inFlight = await queue.get('1');
    await runToEnd(outbox.stop({ signal: AbortSignal.abort() }));
    await pass(0);
    // The store is as a crash at that moment would have left it.
    await queue.update('1', (await queue.get('1')).token, { ...inFlight, delayMs: 1000 });

    outbox.start();
    await pass(WITHIN, 1000);
    expect(server.saw()).toBe('PUT, PUT');
    await pass(5000, 1000);
    expect(server.applied).toEqual(['1', '2']);
  });

  test('a failure that applied nothing is retried at once', async () => {
    const { server, outbox } = await lane();
    server.play(reply(408));
    expect(await runToEnd(outbox.flush())).toMatchObject({ delivered: 2 });
  });
});

describe('a lasting 409 is parked soon after the deadline', () => {
  const DEADLINE = 20_000;
  test.each([
    ['every third response is a 429', [409, 409, 429]],
    ['every tenth is', [...Array(9).fill(409), 429]],
    ['each send ends on a 429', [409, 429]],
    ['every other response is a 503', [503, 409]],
  ])('although %s', async (_, statuses) => {
    const retry = { baseDelay: 10, maxDelay: 500 };
    const { server, outbox, parked } = setUp({
      idempotency: { retention: RETENTION },
      deadline: DEADLINE,
      retry,
    });
    server.play(...Array.from({ length: 3000 }, (_, index) => reply(statuses[index % statuses.length])));
    const startedAt = performance.now();
    const id = await outbox.add('POST', 'orders');
    outbox.start();
    await pass(2 * DEADLINE, 1000);

    expect(parked).toMatchObject([{ reason: 'rejected', outcome: 'unknown' }]);
    expect(parked[0].at - startedAt).toBeGreaterThanOrEqual(DEADLINE);
    expect((await outbox.get(id)).lastError.status).toBe(409);
  });
});

test.each([0, 1, 300])(
  'with a baseDelay of %i, an entry is checked about as often as a call',
  async (baseDelay) => {
    const checks = { call: 0, entry: 0 };
    const check = ({ body }) => void checks[body]++;
    const { server, api, outbox, parked } = setUp({
      reconcile: { check },
      retry: { baseDelay },
      deadline: 2000,
    });
    server.play(reset, reset);
    await runToEnd(api.post('orders', { json: 'call' }).catch(() => {}));
    await outbox.add('POST', 'orders', { json: 'entry' });
    outbox.start();
    await pass(3000, 10);

    expect(parked).toMatchObject([{ reason: 'unconfirmed' }]);
    expect(checks.entry).toBeGreaterThan(2);
    expect(checks.entry).toBeLessThanOrEqual(checks.call + 3);
  },
);

test('a worker that has lost its claim does not free the intent of an entry that it saw rejected', async () => {
  const { server, store, api, outbox } = setUp({ idempotency: { retention: 3600_000 } });
  server.play(async () => {
    const owners = { prefix: '' };
    const [{ owner }] = await store.entries.list(owners, 'pending', 1);
    // Another worker takes the entry over, and may be sending it.
    await store.entries.claim(owner, { token: 'claim:other', leaseMs: 60_000, limit: 1, dueBy: Infinity });
    return new Response(null, { status: 403 });
  });
  await runToEnd(outbox.add('POST', 'orders', { json: 1, intent: 'order' }));
  await runToEnd(outbox.flush());
  expect(await api.intents.get('order')).toMatchObject({ state: 'pending' });
});
