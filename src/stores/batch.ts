import { startTimer } from '../base/limits.js';
import type { Awaitable } from '../base/types.js';

/** A batch that takes longer than this is stuck, and the next one starts without it. */
const PATIENCE_MS = 100;

interface Waiting<Item, Result> {
  readonly item: Item;
  resolve(result: Awaitable<Result>): void;
  reject(error: unknown): void;
}

interface BatchOptions<Item> {
  /** Items with the same key never share a batch. */
  readonly keyOf?: (item: Item) => unknown;
}

/**
 * Gathers the calls that come together, or while a batch is running, into one batch, so that they share a
 * commit. A lone call waits for nothing. `run` returns a result for each item, in order.
 */
export function batched<Item, Result>(
  run: (items: Item[]) => Promise<Awaitable<Result>[]>,
  { keyOf }: BatchOptions<Item> = {},
): (item: Item) => Promise<Result> {
  let waiting: Waiting<Item, Result>[] = [];
  let isRunning = false;

  function takeBatch(): Waiting<Item, Result>[] {
    if (!keyOf) return waiting.splice(0);
    const batch = new Map<unknown, Waiting<Item, Result>>();
    const left: Waiting<Item, Result>[] = [];
    for (const call of waiting) {
      const key = keyOf(call.item);
      if (batch.has(key)) left.push(call);
      else batch.set(key, call);
    }
    waiting = left;
    return [...batch.values()];
  }

  async function settle(batch: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await run(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, index) => void resolve(results[index] as Awaitable<Result>));
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  async function runAll(): Promise<void> {
    while (waiting.length > 0) {
      const batch = takeBatch();
      await new Promise<void>((resolve) => {
        const stopTimer = startTimer(PATIENCE_MS, resolve);
        void settle(batch).then(stopTimer).then(resolve);
      });
    }
    isRunning = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!isRunning) void Promise.resolve().then(runAll);
      isRunning = true;
    });
}
