import type { Socket } from 'node:net';
import { ignore } from '../../base/quietly.js';
import type { TransportRequest } from '../transport.js';
import { BodyQueue } from './body-queue.js';
import type { OldCallbacks, RawHeaders } from './callbacks.js';
import type { Chunks } from './chunks.js';
import { decompress, decompressSmall } from './decompress.js';
import { isHttp2 } from './http2.js';
import { RawHead } from './raw-head.js';
import { awaitSocket, endedWithSocket, forgetSocket } from './socket.js';

/** The server declined the request unprocessed, and wants it on another connection (RFC 9110 §15.5.20). */
export const MISDIRECTED = 421;

/** Receives one response from a dispatcher. */
export class Handler implements OldCallbacks {
  readonly responded: Promise<RawHead>;
  socket: Socket | undefined;
  readonly #request: TransportRequest;
  readonly #body = new BodyQueue();
  #head: RawHead | undefined;
  #receivedBytes = 0;
  #resolve!: (head: RawHead) => void;
  #reject!: (error: Error) => void;
  #resume = ignore;
  #abortRequest: ((error: Error) => void) | undefined;
  #abortedWith: Error | undefined;
  #hasEnded = false;

  constructor(request: TransportRequest) {
    this.#request = request;
    this.responded = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  get hasStarted(): boolean {
    return this.#abortRequest !== undefined;
  }

  /** The decompressed body, if it can be had at once. Most responses arrive in one piece with their headers. */
  wholeBody(): Uint8Array | undefined {
    const bytes = this.#body.whole();
    const encoding = this.#head?.header('content-encoding');
    return bytes && encoding ? decompressSmall(bytes, encoding) : bytes;
  }

  chunks(): Chunks {
    return decompress(this.#body.chunks(this.#resume), this.#head?.header('content-encoding') ?? null);
  }

  abort(reason?: unknown): void {
    if (this.#hasEnded) return;
    const error =
      reason instanceof Error ? reason : new Error('The request was cancelled.', { cause: reason });
    this.#abortedWith = error;
    this.onError(error);
    this.#abortRequest?.(error);
  }

  onConnect(abort: (error: Error) => void): void {
    if (this.#abortedWith) {
      // It was cancelled while it waited for a connection, and must not be sent now.
      abort(this.#abortedWith);
      return;
    }
    this.#abortRequest = abort;
    awaitSocket(this);
  }

  onHeaders(status: number, rawHeaders: RawHeaders, resume: () => void, statusText = ''): boolean {
    if (status < 200) return true;
    forgetSocket(this);
    const head = new RawHead(status, statusText, this.#request.url.href, rawHeaders);
    this.#head = head;
    this.#resume = resume;
    this.#resolve(head);
    if (status === 204 || status === 304) {
      // These have no body whatever their headers say (RFC 9112 §6.3), but undici 6 and 7 would wait for one.
      this.#body.end();
      if (this.#bytesDue() || head.header('transfer-encoding')) queueMicrotask(() => this.abort());
    }
    return true;
  }

  onData(chunk: Uint8Array): boolean {
    this.#receivedBytes += chunk.length;
    // If undici is paused on the last byte, it treats a normal close as a dropped connection.
    return this.#body.push(chunk) || this.#bytesDue() === 0;
  }

  onComplete(): void {
    this.#hasEnded = true;
    if (this.#isTruncated())
      this.#body.fail(Object.assign(new Error('The body was truncated.'), { code: 'ECONNRESET' }));
    else this.#body.end();
    // A moment later, undici may have given the connection to another request.
    if (this.#head?.status === MISDIRECTED && this.socket && !isHttp2(this.socket)) this.socket.destroy();
  }

  onError(error: Error): void {
    this.#hasEnded = true;
    forgetSocket(this);
    this.#reject(error);
    this.#body.fail(error);
  }

  /** How many bytes of the Content-Length have not arrived, or NaN if there is none. */
  #bytesDue(): number {
    return Number(this.#head?.header('content-length') ?? Number.NaN) - this.#receivedBytes;
  }

  #isTruncated(): boolean {
    if (!this.#head || !this.socket) return false;
    // Over HTTP/2, undici does not always check a body against its Content-Length.
    const isShort = isHttp2(this.socket) && this.#request.method !== 'HEAD' && this.#bytesDue() > 0;
    return isShort || endedWithSocket(this.socket, this.#head);
  }
}
