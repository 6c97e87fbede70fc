import { fetchTransport } from '../fetch/fetch.js';
import type { Exchange, TransportRequest } from '../transport.js';
import { type Chunks, peek, readChunks, toStream } from './chunks.js';
import { changesBody, decompress, labelsOf } from './decompress.js';

/** If any label is not among those that it knows, Node's `fetch` hands over the body as it came. */
const KNOWN_TO_FETCH = /^(gzip|x-gzip|deflate|br)$/;

/** How each format starts. Newer versions of `fetch` know more, so the bytes have the last word. */
const FIRST_BYTES: Readonly<Record<string, readonly number[]>> = {
  gzip: [0x1f, 0x8b],
  'x-gzip': [0x1f, 0x8b],
  zstd: [0x28, 0xb5, 0x2f, 0xfd],
  dcb: [0xff, 0x44, 0x43, 0x42],
  dcz: [0x5e, 0x2a, 0x4d, 0x18],
};

/** Sends through ky and `fetch`, and undoes a Content-Encoding that `fetch` has left in place. */
export function throughFetch(request: TransportRequest): Exchange {
  const exchange = fetchTransport(request);
  let leftover: string | null = null;
  const cancel = (reason?: unknown): void => exchange.cancel(reason);
  const chunks = (): Chunks => undoLeftover(exchange, leftover);
  return {
    head: exchange.head.then((head) => {
      const encoding = head.header('content-encoding');
      if (mayBeLeft(labelsOf(encoding))) leftover = encoding;
      return head;
    }),
    read: (take) => (leftover ? readChunks(chunks(), take) : exchange.read(take)),
    stream: () => (leftover ? toStream(chunks(), cancel) : exchange.stream()),
    cancel,
    neverLeft: (error) => exchange.neverLeft(error),
  };
}

function mayBeLeft(labels: string[]): boolean {
  return labels.some(changesBody) && !labels.every((label) => KNOWN_TO_FETCH.test(label));
}

async function* undoLeftover(exchange: Exchange, encoding: string | null): Chunks {
  const { first = [], all } = await peek(exchange.stream().values() as Chunks);
  const expected = FIRST_BYTES[labelsOf(encoding).find(changesBody) ?? ''] ?? [];
  const isLeft = expected.slice(0, first.length).every((byte, index) => byte === first[index]);
  yield* isLeft ? decompress(all, encoding) : all;
}
