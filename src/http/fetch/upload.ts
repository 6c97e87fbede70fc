import { refuse } from '../../base/checks.js';
import { quietly } from '../../base/quietly.js';
import { canSendStreams } from '../runtime.js';

/** A caller's stream, adapted for `fetch`. */
export interface Upload {
  readonly stream: ReadableStream<Uint8Array>;
  /** The source itself threw, so the error that `fetch` reports says nothing about the connection. */
  failed?: boolean;
  /** Releases the source. The request fails, so the server cannot take a partial body as complete. */
  stop(): void;
}

/**
 * `fetch` cannot take the source directly. A browser would send an async iterable as the text
 * "[object AsyncGenerator]". Node hangs on an empty chunk, and after an abort reads on to the end.
 * @throws TypeError where `fetch` cannot send a stream.
 */
export function adaptUpload(url: URL, source: AsyncIterable<Uint8Array>): Upload {
  if (!canSendStreams(url)) refuse('body cannot be a stream here. Use a Blob.');
  const chunks = source[Symbol.asyncIterator]();
  let output: ReadableStreamDefaultController<Uint8Array>;
  const readNext = async (): Promise<IteratorResult<Uint8Array>> => {
    try {
      return await chunks.next();
    } catch (error) {
      upload.failed = true;
      throw error;
    }
  };
  const upload: Upload = {
    stream: new ReadableStream({
      start(controller) {
        output = controller;
      },
      async pull() {
        const { done, value } = await readNext();
        if (done) output.close();
        else output.enqueue(value);
      },
    }),
    stop() {
      output.error();
      quietly(() => chunks.return?.());
    },
  };
  return upload;
}
