import type { Meter } from '@opentelemetry/api';
import type { SettledEvent } from 'surefetch';
import type { Outbox } from 'surefetch/outbox';

/** Returns a function for the client's `onSettled`. It records each call, and each delivery of an entry. */
export function measureCalls(meter: Meter) {
  const durations = meter.createHistogram('surefetch.call.duration', {
    unit: 's',
    advice: { explicitBucketBoundaries: [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60] },
  });
  return ({ method, route, duration, error, entryId }: SettledEvent) => {
    const outcome = error?.outcome ?? 'ok';
    durations.record(duration / 1000, { method, route, outcome, queued: entryId !== undefined });
  };
}

/** Reads the outbox's counts each time that metrics are collected. */
export function observeOutbox(meter: Meter, outbox: Pick<Outbox, 'stats'>, name: string) {
  const pending = meter.createObservableGauge('surefetch.outbox.pending');
  const parked = meter.createObservableGauge('surefetch.outbox.parked');
  const lag = meter.createObservableGauge('surefetch.outbox.lag', { unit: 's' });

  meter.addBatchObservableCallback(
    async (result) => {
      const stats = await outbox.stats();
      const lagMs = stats.oldestDueAt === undefined ? 0 : Math.max(0, Date.now() - stats.oldestDueAt);
      result.observe(pending, stats.pending, { outbox: name });
      result.observe(parked, stats.parked, { outbox: name });
      result.observe(lag, lagMs / 1000, { outbox: name });
    },
    [pending, parked, lag],
  );
}
