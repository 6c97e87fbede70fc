import { checkSignals } from '../../base/limits.js';
import type { StreamedCall } from './streamed-call.js';

/**
 * Yields the items of each batch in turn, and closes the connection however the loop ends. It is not a
 * generator, for two reasons. A `yield` for each item slows a long stream measurably. And a
 * generator's `return` waits behind a read that may never end.
 */
export function oneByOne<Item>(
  source: StreamedCall,
  batches: AsyncIterator<Item[]>,
): AsyncIterableIterator<Item> {
  let batch: Item[] = [];
  let index = 0;
  let isDone = false;
  /** The pending read. Calls to `next` that overlap it wait for it. */
  let reading: Promise<void> | undefined;

  const close = async (): Promise<IteratorResult<Item>> => {
    isDone = true;
    source.close();
    return { done: true, value: undefined };
  };
  const readBatch = async (): Promise<void> => {
    const { done, value } = await batches.next();
    if (done) isDone = true;
    else [batch, index] = [value, 0];
  };
  const waitForNext = async (): Promise<IteratorResult<Item>> => {
    try {
      while (!isDone && index === batch.length) {
        reading ??= readBatch().finally(() => (reading = undefined));
        await reading;
      }
      // What was read ahead is not yielded after an abort.
      checkSignals(source.call.limits);
    } catch (error) {
      // Closing aborts the pending read, and that error is expected.
      if (isDone) return close();
      isDone = true;
      source.fail(error);
    }
    return isDone ? close() : { done: false, value: batch[index++] as Item };
  };
  const next = (): Promise<IteratorResult<Item>> => {
    const isReady = index < batch.length && !source.call.limits.signals.some((signal) => signal.aborted);
    return isReady ? Promise.resolve({ done: false, value: batch[index++] as Item }) : waitForNext();
  };

  const iterator = { next, return: close, [Symbol.asyncIterator]: () => iterator };
  return iterator;
}
