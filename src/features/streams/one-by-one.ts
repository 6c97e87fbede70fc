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
  let isClosed = false;
  /** The pending read. Calls to `next` that overlap it wait for it. */
  let reading: Promise<void> | undefined;

  const close = (): void => {
    isClosed = true;
    source.close();
  };
  const readBatch = async (): Promise<void> => {
    const { done, value } = await batches.next();
    if (done) close();
    else [batch, index] = [value, 0];
  };

  const nextSlowly = async (): Promise<IteratorResult<Item>> => {
    try {
      while (!isClosed && index === batch.length) {
        reading ??= readBatch().finally(() => (reading = undefined));
        await reading;
      }
      if (!isClosed) source.checkSignals();
    } catch (error) {
      // Closing aborts the pending read, and that error is expected.
      if (isClosed) return { done: true, value: undefined };
      close();
      throw error;
    }
    return isClosed ? { done: true, value: undefined } : { done: false, value: batch[index++] as Item };
  };

  return {
    next() {
      const isReady = index < batch.length && !isClosed && !source.isAborted();
      return isReady ? Promise.resolve({ done: false, value: batch[index++] as Item }) : nextSlowly();
    },
    async return() {
      close();
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
