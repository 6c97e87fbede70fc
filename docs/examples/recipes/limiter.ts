import PQueue from 'p-queue';
import type { Plugin } from 'surefetch';

export function limiter({ atOnce, perSecond }: { atOnce: number; perSecond: number }): Plugin {
  const queue = new PQueue({ concurrency: atOnce, intervalCap: perSecond, interval: 1000 });
  // The signal removes a call from the queue if it is aborted or times out.
  return { attempt: ({ signal }, next) => queue.add(next, { signal }) };
}
