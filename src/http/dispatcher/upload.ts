import type { Readable } from 'node:stream';
import { ignore, quietly } from '../../base/quietly.js';
import { isStream } from '../request/body.js';
import type { ByteCount, TransportRequest } from '../transport.js';

/** A body as undici takes it. `length` is set where undici cannot work it out. */
interface Upload {
  body: string | Uint8Array | AsyncIterable<Uint8Array> | undefined;
  length?: number | undefined;
}

/** The most that is written between two reports of progress. */
const STEP_BYTES = 64 * 1024;

export function uploadOf({ body, headers, onUploadProgress }: TransportRequest): Upload {
  if (body === undefined) return { body };
  if (typeof body === 'string' || ArrayBuffer.isView(body)) {
    if (!onUploadProgress) return { body };
    const length = Buffer.byteLength(body);
    return { body: reporting([body], length, onUploadProgress), length };
  }
  if (isStream(body)) {
    if (!onUploadProgress) return { body };
    // An early error is still thrown on reading. Without a listener, it would crash the process first.
    (body as Partial<Readable>).on?.('error', ignore);
    const declared = headers['content-length'];
    return { body: reporting(body, declared ? Number(declared) : undefined, onUploadProgress) };
  }
  // undici would read a Blob into memory whole.
  const chunks = body.stream();
  return {
    body: onUploadProgress ? reporting(chunks, body.size, onUploadProgress) : chunks,
    length: body.size,
  };
}

/** undici asks for the next piece once the socket has taken the last. */
async function* reporting(
  source: Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>,
  total: number | undefined,
  onProgress: (count: ByteCount) => void,
): AsyncGenerator<Uint8Array> {
  let loaded = 0;
  const report = (): void => quietly(() => onProgress(total === undefined ? { loaded } : { loaded, total }));
  report();
  for await (const chunk of source) {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    for (let start = 0; start < bytes.length; start += STEP_BYTES) {
      const piece = bytes.subarray(start, start + STEP_BYTES);
      yield piece;
      loaded += piece.length;
      report();
    }
  }
}

/** For a stream that undici never began to read, which would otherwise keep its file open. */
export function releaseStream(source: AsyncIterable<Uint8Array>): void {
  quietly(async () => {
    // An iterator cleans up only if it has been started.
    for await (const _ of source) break;
  });
}
