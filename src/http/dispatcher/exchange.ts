import { isStream } from '../request/body.js';
import { aroseBeforeSending } from '../socket-errors.js';
import type { Exchange, ResponseHead, TransportRequest } from '../transport.js';
import { type Chunks, readChunks, toStream } from './chunks.js';
import { decompress } from './decompress.js';
import { AnyVersionHandler, Handler } from './handler.js';
import { type Dispatcher, isMock, takesOldCallbacks } from './undici.js';
import { releaseStream, uploadOf } from './upload.js';

/** One request on a dispatcher, and its answer. */
export class DispatcherExchange implements Exchange {
  readonly head: Promise<ResponseHead>;
  readonly #dispatcher: Dispatcher;
  readonly #request: TransportRequest;
  #handler!: Handler;
  #wasResent = false;
  #cancelled: { reason: unknown } | undefined;

  constructor(dispatcher: Dispatcher, request: TransportRequest) {
    this.#dispatcher = dispatcher;
    this.#request = request;
    this.head = this.#send().then((head) => (head.status === 421 ? this.#resend(head) : head));
  }

  read(take: (chunk: Uint8Array) => boolean): Promise<void> {
    const { body, head } = this.#handler;
    if (!body.isWhole || head?.header('content-encoding')) return readChunks(this.#chunks(), take);
    // Most answers arrive in one piece with their headers, and need no iterator.
    const chunk = body.takeAll();
    if (chunk) take(chunk);
    return Promise.resolve();
  }

  stream(): ReadableStream<Uint8Array> {
    return toStream(this.#chunks(), (reason) => this.cancel(reason));
  }

  cancel(reason?: unknown): void {
    if (this.#cancelled) return;
    this.#cancelled = { reason };
    this.#handler.abort(reason);
    const { body } = this.#request;
    if (isStream(body) && !this.#handler.hasStarted) releaseStream(body);
  }

  neverLeft(error: unknown): boolean {
    if (this.#handler.hasStarted || this.#wasResent) return false;
    // A MockAgent fails a request without starting it, whatever failure it plays.
    return !isMock(this.#dispatcher) || aroseBeforeSending(error);
  }

  #send(): Promise<ResponseHead> {
    const { method, url, headers } = this.#request;
    const { body, length } = uploadOf(this.#request);
    const options = {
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
      // The client keeps the time and follows redirects, whatever the dispatcher was made with.
      headersTimeout: 0,
      bodyTimeout: 0,
      maxRedirections: 0,
    };
    const handler = new (takesOldCallbacks(this.#dispatcher) ? Handler : AnyVersionHandler)(this.#request);
    this.#handler = handler;
    try {
      this.#dispatcher.dispatch(options as never, handler as never);
    } catch (error) {
      // An interceptor may throw where an Agent would have told the handler.
      handler.onError(error as Error);
    }
    return handler.answered;
  }

  /** A 421 declines a request unprocessed (RFC 9110 §15.5.20). As `fetch` does, we try once more. */
  #resend(declined: ResponseHead): ResponseHead | Promise<ResponseHead> {
    if (this.#cancelled || isStream(this.#request.body)) return declined;
    this.#handler.abort(undefined);
    this.#wasResent = true;
    return this.#send();
  }

  async *#chunks(): Chunks {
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
}
