import { memoryStore } from 'surefetch';
import { describe, expect, test, vi } from 'vitest';
import { runToEnd } from '../../../rules/senders.js';
import { after, handled, lost, reset, wait } from '../../../rules/server.js';
import { useFakeClock } from '../../../support/fakes.js';
import { pass, setUp } from './setup.js';

useFakeClock();

const searching = (server, within = 1000) => ({ reconcile: { within, check: () => server.search() } });

test('an entry that a check settles ends in a successful onSettled', async () => {
  const onSettled = vi.fn();
  const { server, outbox } = setUp((server) => ({ ...searching(server), onSettled }));
  server.play(lost());
  await outbox.add('POST', 'orders', { id: 'a' });
  await runToEnd(outbox.flush());

  const facts = { entryId: 'a', scope: 'acme', method: 'POST', route: 'orders', attempt: 1 };
  expect(onSettled.mock.calls.flat()).toMatchObject([
    { ...facts, error: { outcome: 'unknown' } },
    { ...facts, error: undefined, status: 200 },
  ]);
});

test("with as: 'text', onDelivered gets the check's data as JSON text", async () => {
  const { server, outbox, delivered } = setUp(searching);
  server.play(lost());
  await outbox.add('POST', 'orders', { as: 'text' });
  await runToEnd(outbox.flush());
  expect(delivered).toMatchObject([{ data: '{"ok":true}', reconciled: true }]);
});

describe("a direct call is still in flight when its intent's key expires", () => {
  const RETENTION = 60_000;
  /** The client stops using a key a tenth before the server forgets it. */
  const EXPIRES_AT = 0.9 * RETENTION;
  const write = { json: 1, intent: 'order' };
  const delayed = (ms, step) => after(() => wait(ms), step);
  const [slowly, slowReset] = [delayed(20_000, handled), delayed(5000, reset)];
  const client = (server) => ({
    ...searching(server),
    idempotency: { retention: RETENTION },
    retry: { limit: 0, baseDelay: 100, maxDelay: 100 },
    timeout: 30_000,
  });

  test('an entry that has been due for long waits for that call', async () => {
    const { server, api, outbox, delivered } = setUp(client);
    server.play(reset, slowly);
    await runToEnd(outbox.add('POST', 'orders', write));
    await runToEnd(outbox.flush());
    await pass(EXPIRES_AT - 1000, RETENTION);
    const direct = api.post('orders', write);
    await vi.waitUntil(() => server.received.length === 2, { interval: 1 });
    await pass(2000);
    outbox.start();
    await pass(30_000);
    await direct;

    expect([server.saw(), server.applied]).toEqual(['POST a, POST a', ['1']]);
    expect(delivered).toMatchObject([{ reconciled: true }]);
  });

  test("an entry waits for a call that began during the entry's own attempt", async () => {
    const { server, api, outbox } = setUp((server) => ({ ...client(server), ...searching(server, 0) }));
    server.play(reset, slowReset, slowly);
    await runToEnd(outbox.add('POST', 'orders', write));
    await runToEnd(outbox.flush());
    await pass(EXPIRES_AT - 3000, RETENTION);
    outbox.start();
    await pass(1000);
    const direct = api.post('orders', write);
    await vi.waitUntil(() => server.received.length === 3, { interval: 1 });
    await pass(30_000);
    await direct;

    expect([server.saw(), server.applied]).toEqual(['POST a, POST a, POST a', ['1']]);
  });

  test('an entry waits for a call that began after its checks did', async () => {
    // The entry is checked at once, since its key would not live until its retry.
    const retry = { limit: 0, baseDelay: RETENTION, maxDelay: RETENTION };
    const { server, api, outbox } = setUp((server) => ({
      ...client(server),
      ...searching(server, 5000),
      retry,
    }));
    server.play(reset, slowly);
    await runToEnd(outbox.add('POST', 'orders', write));
    await runToEnd(outbox.flush());
    const direct = api.post('orders', write);
    await vi.waitUntil(() => server.received.length === 2, { interval: 1 });
    outbox.start();
    await pass(30_000);
    await direct;

    expect(server.applied).toEqual(['1']);
  });
});

test('an entry whose worker fails after it has freed its intent does not send its old key', async () => {
  const write = { json: 1, intent: 'order' };
  // The key would not live to see a retry, so the entry is checked while its key is still good.
  const retry = { limit: 0, baseDelay: 10 * 60_000, maxDelay: 10 * 60_000 };
  const store = memoryStore();
  let isDown = true;
  async function update(owner, ...rest) {
    if (isDown && !(await store.intents.get(owner, 'order'))) throw new Error('The store is down.');
    return store.entries.update(owner, ...rest);
  }
  const { server, api, outbox } = setUp(
    (server) => ({
      ...searching(server, 0),
      idempotency: { retention: 5 * 60_000 },
      retry,
      store: { ...store, entries: { ...store.entries, update } },
    }),
    { lease: 1000 },
  );
  server.play(reset);
  await runToEnd(outbox.add('POST', 'orders', write));
  await expect(runToEnd(outbox.flush().catch((error) => error.message))).resolves.toBe('The store is down.');
  isDown = false;
  await runToEnd(api.post('orders', write));
  await pass(2000);
  expect(await runToEnd(outbox.flush())).toMatchObject({ delivered: 1 });
  expect(server.applied).toEqual(['1']);
});
