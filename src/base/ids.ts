import { NIL, v4, v5 } from 'uuid';

// uuid needs neither `crypto.subtle` nor `crypto.randomUUID`, which a plain-HTTP page lacks.

export function randomId(): string {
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
  const blob = new Blob(parts);
  let result: string = NIL;
  for (let start = 0; start < blob.size; start += SLICE_BYTES) {
    result = v5(new Uint8Array(await blob.slice(start, start + SLICE_BYTES).arrayBuffer()), result);
  }
  return result;
}
