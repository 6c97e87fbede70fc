import { NIL, v4, v5 } from 'uuid';
import { byteLengthOf, isBlob, readBlob, viewBytes } from './bytes.js';
import { refuse } from './checks.js';

// uuid needs neither `crypto.subtle` nor `crypto.randomUUID`, which a plain-HTTP page lacks.

/** @throws TypeError where there is no source of random numbers. */
export function randomId(): string {
  if (!globalThis.crypto)
    refuse("crypto is missing. In React Native, import 'react-native-get-random-values' first.");
  return v4();
}

export function digestText(text: string): string {
  return v5(new TextEncoder().encode(text), NIL);
}

const SLICE_BYTES = 2 ** 20;

/**
 * A digest of any amount of data, a slice at a time, each under the digest of those before it.
 * Stored intents hold these: a change here, to the slice size too, is a new format version.
 */
export async function digest(parts: BlobPart[]): Promise<string> {
  // The parts are not joined in a Blob, since not every runtime's takes bytes.
  const sources = parts.map((part) =>
    typeof part === 'string' ? new TextEncoder().encode(part) : isBlob(part) ? part : viewBytes(part),
  );
  const total = sources.reduce((sum, source) => sum + byteLengthOf(source), 0);
  const slice = new Uint8Array(Math.min(total, SLICE_BYTES));
  let filled = 0;
  let result: string = NIL;
  for (const source of sources) {
    for (let start = 0; start < byteLengthOf(source); ) {
      const end = Math.min(byteLengthOf(source), start + SLICE_BYTES - filled);
      slice.set(
        isBlob(source) ? await readBlob(source.slice(start, end)) : source.subarray(start, end),
        filled,
      );
      filled = (filled + end - start) % SLICE_BYTES;
      start = end;
      if (filled === 0) result = v5(slice, result);
    }
  }
  return filled > 0 ? v5(slice.subarray(0, filled), result) : result;
}
