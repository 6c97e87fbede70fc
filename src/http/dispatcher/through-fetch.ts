import { fetchTransport } from '../fetch/exchange.js';
import type { Exchange, ResponseHead, TransportRequest } from '../transport.js';
import { type Chunks, peek, readChunks, toStream } from './chunks.js';
import { changesBody, decompress, labelsOf } from './decompress.js';
import { Relay } from './relay.js';
import { dispatcherFor, isMock } from './undici.js';

/** If any label is not one of these, Node's `fetch` returns the body undecoded. */
const KNOWN_TO_FETCH = /^(gzip|x-gzip|deflate|br)$/;

/** How each format starts. Newer versions of `fetch` know more, so the bytes decide. */
const FIRST_BYTES: Readonly<Record<string, readonly number[]>> = {
  gzip: [0x1f, 0x8b],
  'x-gzip': [0x1f, 0x8b],
  zstd: [0x28, 0xb5, 0x2f, 0xfd],
  dcb: [0xff, 0x44, 0x43, 0x42],
  dcz: [0x5e, 0x2a, 0x4d, 0x18],
};

/**
 * Sends through `fetch`, with a relay as its dispatcher. A mock or a wrapper may bypass the relay.
 * If the body is then still encoded, it is decoded here.
 */
export function throughFetch(request: TransportRequest): Exchange {
  const relay = relayFor(request);
  // The relay goes on the Request and not in `init`, so that it replaces no dispatcher that a wrapper chooses.
  const exchange = relay
    ? fetchTransport(leftTo(relay, request), (url, options, fetch) =>
        fetch(new Request(url, { dispatcher: relay, ...options } as RequestInit)),
      )
    : fetchTransport(request);
  let leftover: string | undefined;
  return {
    ...exchange,
    head: exchange.head.then((head) => {
      const encoding = head.header('content-encoding');
      if (encoding && mayBeLeft(labelsOf(encoding))) leftover = encoding;
      return relay?.encoding ? withEncoding(head, relay.encoding) : head;
    }),
    read: (take) => (leftover ? readChunks(decodeLeftover(exchange, leftover), take) : exchange.read(take)),
    stream: () =>
      leftover ? toStream(decodeLeftover(exchange, leftover), exchange.cancel) : exchange.stream(),
  };
}

function relayFor(request: TransportRequest): Relay | undefined {
  // The caller's own `fetch` gets the caller's own dispatcher.
  if (request.fetch && 'dispatcher' in request.init) return undefined;
  const dispatcher = dispatcherFor(request);
  // `fetch` hands a MockAgent the body in the form that it can match.
  return dispatcher && !isMock(dispatcher) ? new Relay(dispatcher, request) : undefined;
}

/** The request without the options that the relay handles. */
function leftTo(relay: Relay, request: TransportRequest): TransportRequest {
  // The caller's own `fetch` need not be Node's, so upload progress is still rejected for it.
  if (request.fetch) return request;
  const init = 'dispatcher' in request.init ? { ...request.init, dispatcher: relay } : request.init;
  return { ...request, init, onUploadProgress: undefined };
}

/** The header tells the client that lengths and ranges refer to the encoded bytes. */
function withEncoding(head: ResponseHead, encoding: string): ResponseHead {
  const headers = new Headers(head.headers);
  headers.set('content-encoding', encoding);
  return { ...head, headers, header: (name) => headers.get(name) };
}

function mayBeLeft(labels: string[]): boolean {
  return labels.some(changesBody) && !labels.every((label) => KNOWN_TO_FETCH.test(label));
}

async function* decodeLeftover(exchange: Exchange, encoding: string): Chunks {
  const { first = [], all } = await peek(exchange.stream().values() as Chunks);
  const expected = FIRST_BYTES[labelsOf(encoding).find(changesBody) ?? ''] ?? [];
  const isLeft = expected.slice(0, first.length).every((byte, index) => byte === first[index]);
  yield* isLeft ? decompress(all, encoding) : all;
}
