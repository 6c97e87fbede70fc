import PQueue from 'p-queue';
import type { Plugin } from 'surefetch';

export function limiter({ atOnce, perSecond }: { atOnce: number; perSecond: number }): Plugin {
  const queue = new PQueue({ concurrency: atOnce, intervalCap: perSecond, interval: 1000 });
  // With the signal, a call that is aborted or out of time gives up its place.
  return { attempt: ({ signal }, next) => queue.add(next, { signal }) };
}
