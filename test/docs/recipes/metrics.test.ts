import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect, onTestFinished, test, vi } from 'vitest';
import { measureCalls, observeOutbox } from '../../../docs/examples/recipes/metrics.js';
import { clientOn } from '../../features/outbox/setup.js';
import { HOUR } from '../../stores/samples.js';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

class Reader extends MetricReader {
  protected override async onForceFlush() {}
  protected override async onShutdown() {}
}

function setUp() {
  const reader = new Reader();
  const provider = new MeterProvider({ readers: [reader] });
  onTestFinished(() => provider.shutdown());
  const meter = provider.getMeter('shop');
  const api = clientOn(memoryStore(), { onSettled: measureCalls(meter) });
  const outbox = createOutbox(api);
  observeOutbox(meter, outbox, 'payments');

  async function collect(name: string) {
    const { resourceMetrics, errors } = await reader.collect();
    expect(errors).toEqual([]);
    const { metrics } = resourceMetrics.scopeMetrics[0];
    return metrics.find(({ descriptor }) => descriptor.name === `surefetch.${name}`).dataPoints;
  }
  const gauge = async (name: string) => (await collect(`outbox.${name}`))[0].value;
  return { api, outbox, collect, gauge };
}

test('calls and entries are counted by their route and outcome', async () => {
  const { api, outbox, collect } = setUp();
  answer(reply(201), reply(201), reply(422), networkError, reply(201));
  for (const id of [1, 2]) await api.post('orders/{id}/pay', { params: { id } });
  for (const id of [3, 4]) await failureOf(api.post('orders/{id}/pay', { params: { id } }));
  await outbox.add('POST', 'receipts');
  await outbox.flush();

  const direct = { method: 'POST', route: 'orders/{id}/pay', queued: false };
  expect(await collect('call.duration')).toMatchObject([
    { attributes: { ...direct, outcome: 'ok' }, value: { count: 2 } },
    { attributes: { ...direct, outcome: 'not-applied' }, value: { count: 1 } },
    { attributes: { ...direct, outcome: 'unknown' }, value: { count: 1 } },
    { attributes: { route: 'receipts', outcome: 'ok', queued: true }, value: { count: 1 } },
  ]);
});

test('the lag grows while an entry is due, and ignores those that are scheduled or parked', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const { outbox, collect, gauge } = setUp();
  await outbox.add('POST', 'reminders', { runAt: Date.now() + HOUR });
  vi.setSystemTime(Date.now() + 60_000);
  expect(await collect('outbox.lag')).toMatchObject([{ value: 0, attributes: { outbox: 'payments' } }]);

  await outbox.add('POST', 'payments');
  vi.setSystemTime(Date.now() + 400_000);
  expect([await gauge('lag'), await gauge('pending'), await gauge('parked')]).toEqual([400, 2, 0]);

  answer(reply(403), reply(201));
  await outbox.flush();
  expect([await gauge('lag'), await gauge('pending'), await gauge('parked')]).toEqual([0, 1, 1]);

  await outbox.retryAll({ status: 403 });
  await outbox.flush();
  expect([await gauge('lag'), await gauge('pending'), await gauge('parked')]).toEqual([0, 1, 0]);
});
