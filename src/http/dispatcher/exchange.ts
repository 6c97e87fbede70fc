import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { ignore } from '../../base/quietly.js';
import type { Exchange, ResponseHead } from '../transport.js';
import { decompress } from './decompress.js';
import { RawHead, type RawHeaders } from './raw-head.js';

/** Where the body goes as it arrives. */
interface Sink {
  /** `false` pauses the socket. */
  write(chunk: Uint8Array): boolean;
  end(): void;
  fail(error: Error): void;
}

/**
 * One request, as a handler for undici and as an exchange for the client. It uses the `onHeaders` family
 * of callbacks, since the global dispatcher may come from the older undici inside Node.
 */
export class UndiciExchange implements Exchange, Dispatcher.DispatchHandler {
  readonly head: Promise<ResponseHead>;
  #resolveHead!: (head: ResponseHead) => void;
  #rejectHead!: (error: Error) => void;
  /** undici gives this just before it writes the first byte. */
  #abort: ((error: Error) => void) | undefined;
  #resume: () => void = ignore;
  #received: RawHead | undefined;
  #sink: Sink | undefined;
  /** What came with the headers, before the client could say where it should go. */
  #early: Uint8Array[] = [];
  #ended = false;
  #error: Error | undefined;
  /** Why it was cancelled, which need not be the `Error` that undici and Node's streams want. */
  #reason: unknown;

  constructor(private readonly url: URL) {
    this.head = new Promise((resolve, reject) => {
      this.#resolveHead = resolve;
      this.#rejectHead = reject;
    });
  }

  onConnect(abort: (error: Error) => void): void {
    // A request that was cancelled while it waited for a connection must not leave now.
    if (this.#error) abort(this.#error);
    else this.#abort = abort;
  }

  onHeaders(status: number, rawHeaders: RawHeaders, resume: () => void): boolean {
    if (status < 200) return true;
    this.#received = new RawHead(status, this.url.href, rawHeaders);
    this.#resume = resume;
    this.#resolveHead(this.#received);
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.#sink) return this.#sink.write(chunk);
    this.#early.push(chunk);
    return true;
  }

  onComplete(): void {
    this.#ended = true;
    this.#sink?.end();
  }

  onError(error: Error): void {
    this.#error ??= error;
    this.#rejectHead(this.#error);
    this.#sink?.fail(this.#error);
  }

  read(take: (chunk: Uint8Array) => boolean): Promise<void> {
    if (this.#header('content-encoding')) return this.#readDecompressed(take);
    return new Promise((resolve, reject) => {
      let wantsMore = true;
      const write = (chunk: Uint8Array): boolean => {
        // What had already arrived comes in spite of the pause.
        wantsMore &&= take(chunk);
        if (!wantsMore) resolve();
        return wantsMore;
      };
      this.#attach({ write, end: resolve, fail: reject });
    });
  }

  stream(): ReadableStream<Uint8Array> {
    // Not `Readable.toWeb`, which on Node 20 counts its high-water mark in chunks and so buffers a gigabyte.
    const chunks = this.#readable()[Symbol.asyncIterator]();
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await chunks.next().catch((error) => Promise.reject(this.#reason ?? error));
        if (done) controller.close();
        else controller.enqueue(new Uint8Array(value.buffer, value.byteOffset, value.length));
      },
      cancel: (reason) => this.cancel(reason),
    });
  }

  cancel(reason?: unknown): void {
    if (this.#error) return;
    this.#reason = reason;
    const error =
      reason instanceof Error ? reason : new Error('The request was cancelled.', { cause: reason });
    this.onError(error);
    if (!this.#ended) this.#abort?.(error);
  }

  neverLeft(): boolean {
    return this.#abort === undefined;
  }

  #header(name: string): string | null {
    return this.#received?.header(name) ?? null;
  }

  #attach(sink: Sink): void {
    this.#sink = sink;
    for (const chunk of this.#early.splice(0)) sink.write(chunk);
    if (this.#ended) sink.end();
    else if (this.#error) sink.fail(this.#error);
  }

  #readable(): Readable {
    // Whoever reads it meets the error. Without a listener, one that came sooner would end the process.
    const body = new Readable({ read: () => this.#resume() }).on('error', ignore);
    let bytesDue = Number(this.#header('content-length') ?? Infinity);
    this.#attach({
      write(chunk) {
        bytesDue -= chunk.length;
        // Paused on the last byte, undici would take the server's hanging up for a cut.
        return body.push(chunk) || bytesDue === 0;
      },
      end: () => body.push(null),
      fail: (error) => body.destroy(error),
    });
    return decompress(body, this.#header('content-encoding'), (error) => this.cancel(error));
  }

  async #readDecompressed(take: (chunk: Uint8Array) => boolean): Promise<void> {
    for await (const chunk of this.#readable()) if (!take(chunk)) break;
  }
}
