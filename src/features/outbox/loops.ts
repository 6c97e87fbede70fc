import { startTimer } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { Bell } from './bell.js';
import type { Context } from './context.js';
import type { FlushResult } from './types.js';
import type { Listener, SendResult, Worker } from './worker.js';

/** How often an idle outbox looks for what other processes, or time, have made due. */
const POLL_MS = 1250;

/** Sends what was due when it began. What fails or is added comes due later than that, so it always ends. */
export async function flush(
  { entries, owner }: Context,
  worker: Worker,
  wanted: () => boolean,
): Promise<FlushResult> {
  const dueBy = await entries.now();
  const bell = new Bell();
  const errors: unknown[] = [];
  let delivered = 0;
  const listener: Listener = (result, dueAt) => {
    if (dueAt > dueBy) return;
    if ('error' in result) errors.push(result.error);
    else if (result.delivered) delivered++;
    bell.ring();
  };
  worker.listeners.add(listener);
  try {
    for (;;) {
      const more = await worker
        .fill(() => wanted() && errors.length === 0, dueBy)
        .catch((error) => void errors.push(error));
      if (more) continue;
      // A send that ended during the claim may have brought the next of its lane to the front.
      if (!worker.isSending(dueBy) && !bell.rung) break;
      await bell.wait();
    }
  } finally {
    worker.listeners.delete(listener);
  }
  if (errors.length > 0) throw errors[0];
  return { delivered, ...(await entries.count(owner)) };
}

export interface Background {
  wake(): void;
  stop(): void;
}

/** Keeps the worker's slots full until it is stopped. */
export function runInBackground(context: Context, worker: Worker): Background {
  const bell = new Bell();
  const timers = new Set<() => void>();
  let running = true;

  const report = (error: unknown): void => void quietly(() => context.onError?.(error));
  const ringIn = (ms: number): (() => void) => {
    const cancel = (): void => {
      stopTimer();
      timers.delete(cancel);
    };
    const stopTimer = startTimer(ms, () => {
      cancel();
      bell.ring();
    });
    timers.add(cancel);
    return cancel;
  };
  const listener = (result: SendResult): void => {
    if ('error' in result) report(result.error);
    // A timer may fire a millisecond before the store's clock has got there.
    else if (result.dueInMs !== undefined && result.dueInMs < POLL_MS) ringIn(result.dueInMs + 1);
    bell.ring();
  };

  async function loop(): Promise<void> {
    while (running) {
      await worker.fill(() => running).catch(report);
      if (!running) return;
      const cancel = ringIn(POLL_MS);
      await bell.wait();
      cancel();
    }
  }

  worker.listeners.add(listener);
  globalThis.addEventListener?.('online', bell.ring);
  void loop();
  return {
    wake: bell.ring,
    stop() {
      running = false;
      worker.listeners.delete(listener);
      globalThis.removeEventListener?.('online', bell.ring);
      for (const cancel of timers) cancel();
      bell.ring();
    },
  };
}
