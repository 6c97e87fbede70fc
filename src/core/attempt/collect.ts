import { joinChunks } from '../../http/response/decode.js';
import type { Exchange } from '../../http/transport.js';

export interface Collected {
  /** No more than the limit. */
  chunks: Uint8Array[];
  /** Above the limit if reading stopped there. */
  size: number;
  /** Absent if the whole body had already arrived. */
  done: Promise<void> | undefined;
}

/** Each chunk costs some hundred bytes beside its content, so a run of small ones is joined into one. */
const RUN_CHUNKS = 256;
const SMALL_RUN_BYTES = 2 ** 20;

/** Reads a body into memory, and stops once it is past `maxBytes`. */
export function collect(exchange: Exchange, maxBytes: number): Collected {
  const body = { chunks: [] as Uint8Array[], size: 0 } as Collected;
  const { chunks } = body;
  let runChunks = 0;
  let runStart = 0;
  body.done = exchange.read((chunk) => {
    const room = maxBytes - body.size;
    chunks.push(chunk.length > room ? chunk.subarray(0, room) : chunk);
    body.size += chunk.length;
    if (++runChunks === RUN_CHUNKS) {
      if (body.size - runStart < SMALL_RUN_BYTES) chunks.push(joinChunks(chunks.splice(-RUN_CHUNKS)));
      runChunks = 0;
      runStart = body.size;
    }
    return body.size <= maxBytes;
  });
  return body;
}
