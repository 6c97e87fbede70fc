import { isTimeout } from '../../base/limits.js';
import { isStream } from '../request/body.js';
import { aroseBeforeSending } from '../socket-errors.js';
import type { Exchange, TransportRequest } from '../transport.js';
import { newCallbacksFor } from './callbacks.js';
import { type Chunks, readChunks, toStream } from './chunks.js';
import { Handler, MISDIRECTED } from './handler.js';
import { closeSession, dropIfSilent } from './http2.js';
import type { RawHead } from './raw-head.js';
import { afterPendingIo } from './turn.js';
import { type Dispatcher, isMock, takesOldCallbacks } from './undici.js';
import { releaseStream, uploadOf } from './upload.js';

/** One request on a dispatcher, and its response. */
export class DispatcherExchange implements Exchange {
  readonly head: Promise<RawHead>;
  readonly #dispatcher: Dispatcher;
  readonly #request: TransportRequest;
  readonly #startedAt = performance.now();
  #handler!: Handler;
  #wasResent = false;
  #cancelled: { reason: unknown } | undefined;

  /** `resends` says whether to send the request once more after a 421, as `fetch` does. */
  constructor(dispatcher: Dispatcher, request: TransportRequest, { resends = true } = {}) {
    this.#dispatcher = dispatcher;
    this.#request = request;
    this.head = this.#send(resends && !isStream(request.body));
  }

  read(take: (chunk: Uint8Array) => boolean): Promise<void> | undefined {
    const whole = !this.#cancelled && this.#handler.wholeBody();
    if (!whole) return readChunks(this.chunks(), take);
    take(whole);
    return undefined;
  }

  stream(): ReadableStream<Uint8Array> {
    return toStream(this.chunks(), (reason) => this.cancel(reason));
  }

  /** The decompressed body. */
  async *chunks(): Chunks {
    try {
      for await (const chunk of this.#handler.chunks()) {
        // The queue or a decoder may still hold some of a body that was cancelled.
        if (this.#cancelled) throw new Error('The request was cancelled.');
        yield chunk;
      }
    } catch (error) {
      const reason = this.#cancelled?.reason ?? error;
      this.cancel(error);
      throw reason;
    }
  }

  cancel(reason?: unknown): void {
    if (this.#cancelled) return;
    this.#cancelled = { reason };
    this.#handler.abort(reason);
    const { socket, hasStarted } = this.#handler;
    if (socket && isTimeout(reason)) dropIfSilent(socket, performance.now() - this.#startedAt);
    if (isStream(this.#request.body) && !hasStarted) releaseStream(this.#request.body);
  }

  neverLeft(error: unknown): boolean {
    if (this.#handler.hasStarted || this.#wasResent) return false;
    // A MockAgent fails a request without starting it, whatever failure it simulates.
    return !isMock(this.#dispatcher) || aroseBeforeSending(error);
  }

  async #send(resends: boolean): Promise<RawHead> {
    const handler = new Handler(this.#request);
    this.#handler = handler;
    // undici 6 needs a turn of the event loop to free the last response's connection, and to notice
    // that an idle connection has closed. A stream cannot wait: it might fail before undici listens to it.
    if (isStream(this.#request.body)) this.#dispatch(handler);
    else afterPendingIo().then(() => this.#dispatch(handler));
    const head = await handler.responded;
    // Calls whose responses arrive in one turn of the event loop continue together, which costs less CPU.
    await afterPendingIo();
    if (head.status !== MISDIRECTED) return head;

    if (resends) handler.abort();
    if (handler.socket) await closeSession(handler.socket);
    if (!resends || this.#cancelled) return head;
    this.#wasResent = true;
    return this.#send(false);
  }

  #dispatch(handler: Handler): void {
    if (this.#cancelled) return;
    // undici 7 prefers the new callbacks, but they cost more, and its early releases decode their headers as UTF-8.
    if (!takesOldCallbacks(this.#dispatcher)) Object.assign(handler, newCallbacksFor(handler));
    try {
      this.#dispatcher.dispatch(dispatchOptions(this.#request) as never, handler as never);
    } catch (error) {
      // An interceptor may throw where an Agent would have told the handler.
      handler.onError(error as Error);
    }
  }
}

function dispatchOptions(request: TransportRequest): object {
  const { method, url, headers } = request;
  const { body, length } = uploadOf(request);
  return {
    method,
    origin: url.origin,
    path: url.pathname + url.search,
    headers: {
      'user-agent': 'node',
      // A range of compressed bytes could not be decompressed.
      'accept-encoding': headers.range === undefined ? 'gzip, br' : 'identity',
      ...headers,
      ...(length !== undefined && { 'content-length': `${length}` }),
    },
    body,
    // The client handles timeouts and redirects, so the dispatcher's own are turned off.
    headersTimeout: 0,
    bodyTimeout: 0,
    maxRedirections: 0,
  };
}
