/** A body, to be read once. */
export type Chunks = AsyncGenerator<Uint8Array, void, undefined>;

export async function readChunks(chunks: Chunks, take: (chunk: Uint8Array) => boolean): Promise<void> {
  for await (const chunk of chunks) if (!take(chunk)) break;
}

/** Not `ReadableStream.from`, whose `cancel` would wait behind a read that may never end. */
export function toStream(chunks: Chunks, cancel: (reason: unknown) => void): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(toPlainBytes(value));
    },
    cancel,
  });
}

/** A Buffer's `slice` does not copy, and its memory may be shared with other requests. */
function toPlainBytes(chunk: Uint8Array): Uint8Array {
  const isAlone = chunk.byteLength === chunk.buffer.byteLength;
  return isAlone ? new Uint8Array(chunk.buffer) : new Uint8Array(chunk);
}

/** Looks at the first chunk without consuming it. `first` is absent if the body is empty. */
export async function peek(chunks: Chunks): Promise<{ first: Uint8Array | undefined; all: Chunks }> {
  const first = (await chunks.next()).value ?? undefined;
  async function* all(): Chunks {
    if (first) yield first;
    yield* chunks;
  }
  return { first, all: all() };
}
