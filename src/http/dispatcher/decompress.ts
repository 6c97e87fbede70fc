import type { Transform } from 'node:stream';
import { DecodeError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { ignore, quietly } from '../../base/quietly.js';
import { type Chunks, peek } from './chunks.js';

/**
 * The codings that change a body: IANA's, and the usual compressors. Any other label is ignored, since
 * servers also write a charset, "none" or "aws-chunked" here.
 */
const CODING =
  /^((x-)?(gzip|compress|bzip2|xz|lzma|lz4|snappy)|deflate|br|zstd|dcb|dcz|aes128gcm|exi|pack200-gzip)$/;

/** Each decoder takes memory, and no real server applies more. */
const MAX_CODINGS = 5;

/** The labels of a Content-Encoding, in decoding order. */
export function labelsOf(encoding: string | null): string[] {
  return (encoding?.toLowerCase().split(',') ?? []).map((label) => label.trim()).reverse();
}

export function changesBody(label: string): boolean {
  return CODING.test(label);
}

/**
 * Decodes a Content-Encoding. Unlike in `fetch`, a truncated compressed stream is an error.
 * @throws Failure, after the first byte, if a coding is not supported.
 */
export function decompress(body: Chunks, encoding: string | null): Chunks {
  const codings = labelsOf(encoding).filter(changesBody);
  if (codings.length > MAX_CODINGS) {
    throw new Failure(DecodeError, `got a body with over ${MAX_CODINGS} content codings`);
  }
  return codings.reduce(decode, body);
}

/** The most that is decompressed on the main thread, which takes well under a millisecond. */
const SMALL_BYTES = 128 * 1024;

/**
 * Decodes a small, complete body without streams or the thread pool, which cost more than the rest of a call.
 * Returns `undefined` for any other body. `decompress` then decodes it or reports the error.
 */
export function decompressSmall(body: Uint8Array, encoding: string): Uint8Array | undefined {
  const zlib = process.getBuiltinModule('node:zlib');
  const options = { maxOutputLength: SMALL_BYTES };
  if (encoding === 'gzip') return quietly(() => zlib.unzipSync(body, options));
  return encoding === 'br' ? quietly(() => zlib.brotliDecompressSync(body, options)) : undefined;
}

async function* decode(body: Chunks, coding: string): Chunks {
  const { first, all } = await peek(body);
  // An empty body, such as a HEAD's, is not a compressed stream.
  if (!first) return;
  const decoder = createDecoder(coding, first[0] ?? 0);
  if (!decoder) throw new Failure(DecodeError, `got a body in ${coding}, which this runtime cannot decode`);
  // An error on either side reaches us through the decoder.
  yield* process.getBuiltinModule('node:stream').pipeline(all, decoder, ignore);
}

function createDecoder(coding: string, firstByte: number): Transform | undefined {
  const zlib = process.getBuiltinModule('node:zlib');
  if (coding === 'br') return zlib.createBrotliDecompress();
  // Node has it from 22.15.
  if (coding === 'zstd') return (zlib as { createZstdDecompress?: () => Transform }).createZstdDecompress?.();
  // Some servers leave out deflate's wrapper. No raw stream starts as zlib's or gzip's does.
  if (coding === 'deflate' && (firstByte & 0x0f) !== 8 && firstByte !== 0x1f) return zlib.createInflateRaw();
  // Servers mix these up, so the header of the stream decides.
  return ['gzip', 'x-gzip', 'deflate'].includes(coding) ? zlib.createUnzip() : undefined;
}
