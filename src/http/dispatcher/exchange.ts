import { isTimeout } from '../../base/limits.js';
import { isStream } from '../request/body.js';
import { aroseBeforeSending } from '../socket-errors.js';
import type { Exchange, ResponseHead, TransportRequest } from '../transport.js';
import { type Chunks, readChunks, toStream } from './chunks.js';
import { decompress, decompressSmall } from './decompress.js';
import { AnyVersionHandler, Handler, MISDIRECTED } from './handler.js';
import { closeSession, dropIfSilent } from './http2.js';
import { afterPendingIo } from './turn.js';
import { type Dispatcher, isMock, takesOldCallbacks } from './undici.js';
import { releaseStream, uploadOf } from './upload.js';

/** One request on a dispatcher, and its response. */
export class DispatcherExchange implements Exchange {
  readonly head: Promise<ResponseHead>;
  readonly #dispatcher: Dispatcher;
  readonly #request: TransportRequest;
  readonly #startedAt = performance.now();
  readonly #resends: boolean;
  #handler!: Handler;
  #wasResent = false;
  #cancelled: { reason: unknown } | undefined;

  /** `resends` says whether to send the request once more after a 421, as `fetch` does. */
  constructor(dispatcher: Dispatcher, request: TransportRequest, { resends = true } = {}) {
    this.#dispatcher = dispatcher;
    this.#request = request;
    this.#resends = resends && !isStream(request.body);
    this.head = this.#headOf(this.#send());
  }

  read(take: (chunk: Uint8Array) => boolean): Promise<void> | undefined {
    const whole = this.#wholeBody();
    if (!whole) return readChunks(this.chunks(), take);
    this.#handler.body.clear();
    take(whole);
    return undefined;
  }

  stream(): ReadableStream<Uint8Array> {
    return toStream(this.chunks(), (reason) => this.cancel(reason));
  }

  /** The decompressed body. */
  async *chunks(): Chunks {
    const { body, head } = this.#handler;
    try {
      for await (const chunk of decompress(body.chunks(), head?.header('content-encoding') ?? null)) {
        // A decoder may still hold some of a body that was cancelled.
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
    const { socket } = this.#handler;
    if (socket && isTimeout(reason)) dropIfSilent(socket, performance.now() - this.#startedAt);
    const { body } = this.#request;
    if (isStream(body) && !this.#handler.hasStarted) releaseStream(body);
  }

  neverLeft(error: unknown): boolean {
    if (this.#handler.hasStarted || this.#wasResent) return false;
    // A MockAgent fails a request without starting it, whatever failure it simulates.
    return !isMock(this.#dispatcher) || aroseBeforeSending(error);
  }

  #send(): Promise<ResponseHead> {
    const handler = new (takesOldCallbacks(this.#dispatcher) ? Handler : AnyVersionHandler)(this.#request);
    this.#handler = handler;
    // undici 6 needs a turn of the event loop to free the last response's connection, and to notice
    // that an idle connection has closed. A stream cannot wait: it might fail before undici listens to it.
    if (isStream(this.#request.body)) this.#dispatch();
    else afterPendingIo().then(() => this.#dispatch());
    return handler.responded;
  }

  #dispatch(): void {
    if (this.#cancelled) return;
    try {
      this.#dispatcher.dispatch(dispatchOptions(this.#request) as never, this.#handler as never);
    } catch (error) {
      // An interceptor may throw where an Agent would have told the handler.
      this.#handler.onError(error as Error);
    }
  }

  async #headOf(responded: Promise<ResponseHead>): Promise<ResponseHead> {
    const head = await responded;
    // Calls whose responses arrive in one turn of the event loop continue together, which costs less CPU.
    await afterPendingIo();
    if (head.status !== MISDIRECTED) return head;

    const resends = this.#resends && !this.#wasResent;
    if (resends) this.#handler.abort(undefined);
    if (this.#handler.socket) await closeSession(this.#handler.socket);
    if (!resends || this.#cancelled) return head;
    this.#wasResent = true;
    return this.#headOf(this.#send());
  }

  /** Most responses arrive in one piece with their headers, and need no iterator. */
  #wholeBody(): Uint8Array | undefined {
    const { body, head } = this.#handler;
    const bytes = body.isWhole ? body.joined() : undefined;
    const encoding = head?.header('content-encoding');
    return bytes && encoding ? decompressSmall(bytes, encoding) : bytes;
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
