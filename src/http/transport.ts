import type { Bytes } from '../base/bytes.js';
import type { HeaderReader } from '../policy/wait.js';
import type { HeaderMap } from './request/headers.js';

/** A body as it goes on the wire. */
export type Payload = string | Bytes | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** How much of a body has been sent or received, in bytes. */
export interface ByteCount {
  loaded: number;
  /** Absent when the length is unknown. */
  total?: number;
}

/** One request, as the client hands it to a transport. */
export interface TransportRequest {
  /** In upper case. */
  method: string;
  url: URL;
  /** By lower-case name. They include the key and the credentials. */
  headers: HeaderMap;
  body: Payload | undefined;
  /** With `'manual'`, a 3xx is an ordinary response, and the client decides whether to follow it. */
  redirect: 'manual' | 'follow';
  /** Called as the body is sent. A transport that cannot report that throws a TypeError before it sends. */
  onUploadProgress?: ((count: ByteCount) => void) | undefined;
  /** The client's `fetch` option, and the options that are meant for it. */
  fetch: ((request: Request, init: RequestInit) => Promise<Response>) | undefined;
  init: RequestInit;
}

/** A response's status and headers. Interim responses (1xx) are skipped. */
export interface ResponseHead {
  /** 0 where a browser hides the response. */
  readonly status: number;
  /** The reason phrase. HTTP/2 has none. */
  readonly statusText?: string;
  /** The final URL, after any redirects. */
  readonly url: string;
  /** The runtime followed a redirect to get here. */
  readonly redirected: boolean;
  /** Reads one header, by its lower-case name, without the cost of building `headers`. */
  readonly header: HeaderReader;
  readonly headers: Headers;
}

/** One request and its response. Once `head` resolves, the client calls `read`, `stream` or `cancel`. */
export interface Exchange {
  /** Rejects if the network fails before the headers arrive. Any status resolves it. */
  readonly head: Promise<ResponseHead>;
  /**
   * Passes the decompressed body to `take`, until that returns `false`. Rejects if the body is truncated.
   * It may return `undefined` if it has passed the whole body synchronously.
   */
  read(take: (chunk: Uint8Array) => boolean): Promise<void> | undefined;
  /** The decompressed body, with backpressure. */
  stream(): ReadableStream<Uint8Array>;
  /** Aborts the request. An unread body fails with `reason`. It may be called at any time, and more than once. */
  cancel(reason?: unknown): void;
  /** Whether `head` rejected with `error` before any byte of the request was sent. If unsure, `false`. */
  neverLeft(error: unknown): boolean;
}

/**
 * Sends a request once, with no retries, time limits or status checks of its own.
 * @throws TypeError, before it sends anything, if the request is malformed.
 */
export type Transport = (request: TransportRequest) => Exchange;

/** The body of an exchange as a stream, where the runtime buffers it whole and so has no backpressure. */
export function bufferedStream({ read, cancel }: Exchange): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async start(controller) {
      await read((chunk) => {
        controller.enqueue(chunk);
        return true;
      });
      controller.close();
    },
    cancel,
  });
}
