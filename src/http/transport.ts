import type { Bytes } from '../base/bytes.js';
import type { HeaderReader } from '../policy/wait.js';
import type { HeaderMap } from './request/headers.js';

/** A body as it goes on the wire. */
export type Payload = string | Bytes | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** How much of a body has gone or come, in bytes. */
export interface ByteCount {
  loaded: number;
  /** Absent when the length is unknown. */
  total?: number;
}

export type Progress = ByteCount;

/** One request, as the client hands it to a transport. */
export interface TransportRequest {
  /** In upper case. */
  method: string;
  url: URL;
  /** By lower-case name. They include the key and the credentials. */
  headers: HeaderMap;
  body: Payload | undefined;
  /** With `'manual'`, a 3xx is an answer like any other, and the client decides whether to follow it. */
  redirect: 'manual' | 'follow';
  /** Called as the body leaves. A transport that cannot report that throws a TypeError before it sends. */
  onUploadProgress?: ((count: ByteCount) => void) | undefined;
  /** The client's `fetch` option, and the options that are meant for it. */
  fetch: ((request: Request, init: RequestInit) => Promise<Response>) | undefined;
  init: RequestInit;
}

/** An answer's status and headers. Interim answers (1xx) are skipped. */
export interface ResponseHead {
  /** 0 where a browser hides the answer. */
  readonly status: number;
  /** The reason phrase. HTTP/2 has none. */
  readonly statusText?: string;
  /** The URL that answered. */
  readonly url: string;
  /** The runtime followed a redirect to get here. */
  readonly redirected: boolean;
  /** Reads one header, by its lower-case name, without the cost of building `headers`. */
  readonly header: HeaderReader;
  readonly headers: Headers;
}

/** One request and its answer. Once `head` resolves, the client calls `read`, `stream` or `cancel`. */
export interface Exchange {
  /** Rejects if the network fails before the headers have come. Any status resolves it. */
  readonly head: Promise<ResponseHead>;
  /**
   * Hands over the decompressed body, and stops early if `take` returns `false`. Rejects if it is cut short.
   * It need give no promise if it has handed over all of it at once.
   */
  read(take: (chunk: Uint8Array) => boolean): Promise<void> | undefined;
  /** The decompressed body, with backpressure. */
  stream(): ReadableStream<Uint8Array>;
  /** Gives up the connection. Whatever is unread fails with `reason`. It may come at any time, and twice. */
  cancel(reason?: unknown): void;
  /** Whether `head` rejected with `error` before any byte of the request left. If unsure, `false`. */
  neverLeft(error: unknown): boolean;
}

/**
 * Sends a request once, with no retries, time limits or status checks of its own.
 * @throws TypeError, before it sends anything, if the request is malformed.
 */
export type Transport = (request: TransportRequest) => Exchange;
