import type { Socket } from 'node:net';
import type { ResponseHead, TransportRequest } from '../transport.js';
import { BodyQueue } from './body-queue.js';
import { isHttp2 } from './http2.js';
import { RawHead } from './raw-head.js';
import { awaitSocket, endedWithSocket, forgetSocket } from './socket.js';
import type { Controller, RawHeaders } from './undici.js';

/** The server declined the request unprocessed, and wants it on another connection (RFC 9110 §15.5.20). */
export const MISDIRECTED = 421;

/** Takes undici's callbacks for one request, under the names that undici 6 and 7 use. */
export class Handler {
  readonly responded: Promise<ResponseHead>;
  readonly body = new BodyQueue();
  head: ResponseHead | undefined;
  socket: Socket | undefined;
  readonly #request: TransportRequest;
  #resolve!: (head: ResponseHead) => void;
  #reject!: (error: Error) => void;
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

  /** undici calls `onConnect` just before it writes the first byte. */
  get hasStarted(): boolean {
    return this.#abortRequest !== undefined;
  }

  abort(reason: unknown): void {
    // Creating an Error is slow, and every error response is cancelled after it has been read.
    if (this.#hasEnded && this.body.isEmpty) return;
    const error =
      reason instanceof Error ? reason : new Error('The request was cancelled.', { cause: reason });
    this.#abortedWith = error;
    this.#reject(error);
    this.body.discard(error);
    if (!this.#hasEnded) this.#abortRequest?.(error);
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
    this.head = head;
    this.body.begin(head, resume);
    if (status === 204 || status === 304) this.#endWithoutBody(head);
    this.#resolve(head);
    return true;
  }

  onData(chunk: Uint8Array): boolean {
    return this.body.push(chunk);
  }

  onComplete(): void {
    this.#hasEnded = true;
    if (this.#isTruncated()) {
      this.body.fail(Object.assign(new Error('The body was truncated.'), { code: 'ECONNRESET' }));
    } else {
      this.body.end();
    }
    // A moment later, undici may have given the connection to another request.
    if (this.head?.status === MISDIRECTED && this.socket && !isHttp2(this.socket)) this.socket.destroy();
  }

  onError(error: Error): void {
    this.#hasEnded = true;
    forgetSocket(this);
    this.#reject(error);
    this.body.fail(error);
  }

  #isTruncated(): boolean {
    if (!this.head || !this.socket) return false;
    // Over HTTP/2, undici does not always check a body against its Content-Length.
    const isShort = isHttp2(this.socket) && this.#request.method !== 'HEAD' && this.body.bytesDue > 0;
    return isShort || endedWithSocket(this.socket, this.head);
  }

  /** These have no body whatever their headers say (RFC 9112 §6.3), but undici 6 and 7 would wait for one. */
  #endWithoutBody({ header }: ResponseHead): void {
    this.body.end();
    if (!Number(header('content-length')) && !header('transfer-encoding')) return;
    queueMicrotask(() => this.abort(undefined));
  }
}

/**
 * Adds the callbacks that undici 8 requires. undici 7 prefers them too, but they cost more, and its early
 * releases hand them headers that were decoded as UTF-8.
 */
export class AnyVersionHandler extends Handler {
  onRequestStart(controller: Controller): void {
    this.onConnect((error) => controller.abort(error));
  }

  onResponseStart(
    controller: Controller,
    status: number,
    headers: Record<string, string | string[]>,
    statusText?: string,
  ): void {
    const rawHeaders: RawHeaders = [];
    for (const [name, value] of Object.entries(headers)) rawHeaders.push(name, value);
    this.onHeaders(status, rawHeaders, () => controller.resume(), statusText);
  }

  onResponseData(controller: Controller, chunk: Uint8Array): void {
    if (!this.onData(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    this.onComplete();
  }

  onResponseError(_controller: Controller | undefined, error: Error): void {
    this.onError(error);
  }
}
