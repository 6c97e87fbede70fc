import { memoryStore } from 'surefetch';
import { expect, onTestFinished, test } from 'vitest';
import { startExpressServer } from '../../support/express-server.js';
import { failureOf } from '../../support/failure-of.js';
import { connect, createLatch, PAY } from './fixtures.js';

async function start(delay?: () => Promise<void>) {
  const server = await startExpressServer({ delay });
  onTestFinished(server.close);
  return { applied: server.applied, api: connect({ baseUrl: server.url, store: memoryStore() }) };
}

test('a write slower than timeout is applied once, and returns its result', async () => {
  const handler = createLatch();
  const { api, applied } = await start(handler.pass);
  const failures: (string | number)[] = [];
  const onRetry = ({ error }) => {
    failures.push(error.status ?? error.name);
    // More polls than `retry.limit`, which a busy machine may also spend on timeouts, allows.
    if (failures.filter((failure) => failure === 409).length > 20) handler.open();
  };
  const data = await api.post('payments', {
    json: { amount: 5 },
    timeout: 250,
    retry: { limit: 20 },
    onRetry,
  });
  expect(failures[0]).toBe('TimeoutError');
  expect([data, applied]).toEqual([{ id: 1, amount: 5 }, [data]]);
});

test('an intent whose first call was aborted in flight is applied once', async () => {
  const handler = createLatch();
  const { api, applied } = await start(handler.pass);
  const controller = new AbortController();
  const first = failureOf(api.post('payments', { ...PAY, signal: controller.signal }));
  await handler.reached;
  controller.abort();
  expect((await first).outcome).toBe('unknown');

  const result = await api.request('POST', 'payments', { ...PAY, onRetry: handler.open });
  // This server marks no replay.
  expect(result).toMatchObject({ status: 201, replayed: false });
  expect(applied).toEqual([result.data]);
});

test('its 417 for another payload is final, and leaves the key in doubt', async () => {
  const { api, applied } = await start();
  await api.post('payments', { json: { amount: 5 }, idempotencyKey: 'a' });
  const error = await failureOf(api.post('payments', { json: { amount: 6 }, idempotencyKey: 'a' }));
  expect(error).toMatchObject({ status: 417, attempts: 1, outcome: 'unknown' });
  expect(applied).toHaveLength(1);
});

test('it takes the bare form for another key, so an intent refuses to change form', async () => {
  const { api, applied } = await start();
  const { idempotencyKey } = await api.request('POST', 'payments', PAY);
  const bare = api.extend({ idempotency: { format: 'bare' } });
  expect((await failureOf(bare.post('payments', PAY))).reason).toBe('conflict');
  expect(applied).toHaveLength(1);
  await bare.post('payments', { json: PAY.json, idempotencyKey });
  expect(applied).toHaveLength(2);
});
