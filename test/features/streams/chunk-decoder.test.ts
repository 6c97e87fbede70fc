import { expect, test } from 'vitest';
import { ChunkDecoder } from '../../../src/features/streams/chunk-decoder.js';

const TEXT = 'aé\uFEFFb€c😀d';

test.each(['utf-8', 'utf-16le'] as const)(
  '%s decodes to the same text wherever its chunks are split',
  (encoding) => {
    const bytes = Buffer.from(`\uFEFF${TEXT}`, encoding);
    const texts = new Set();
    for (let first = 0; first <= bytes.length; first++) {
      for (let second = first; second <= bytes.length; second++) {
        const decoder = new ChunkDecoder(new TextDecoder(encoding));
        const chunks = [bytes.subarray(0, first), bytes.subarray(first, second), bytes.subarray(second)];
        texts.add(chunks.map((chunk) => decoder.decode(chunk)).join('') + decoder.end());
      }
    }
    expect([...texts]).toEqual([TEXT]);
  },
);
