import { ignore } from '../../base/quietly.js';
import type { ResponseHead } from '../transport.js';
import type { Chunks } from './chunks.js';

/** How many unread bytes pause the socket. */
const HIGH_WATER_MARK = 128 * 1024;

/** Buffers a body between undici, which pushes chunks, and a reader, which pulls them. */
export class BodyQueue {
  #head: ResponseHead | undefined;
  #queued: Uint8Array[] = [];
  #queuedBytes = 0;
  #receivedBytes = 0;
  #state: 'open' | 'whole' | 'failed' = 'open';
  #error: unknown;
  #isPaused = false;
  #resume: () => void = ignore;
  #wakeReader: () => void = ignore;

  get isWhole(): boolean {
    return this.#state === 'whole';
  }

  get isEmpty(): boolean {
    return this.#queuedBytes === 0;
  }

  /** How many bytes of its Content-Length have not arrived, or NaN if it has none. */
  get bytesDue(): number {
    return Number(this.#head?.header('content-length') ?? Number.NaN) - this.#receivedBytes;
  }

  begin(head: ResponseHead, resume: () => void): void {
    this.#head = head;
    this.#resume = resume;
  }

  /** `false` pauses the socket. */
  push(chunk: Uint8Array): boolean {
    if (this.#state !== 'open' || chunk.length === 0) return true;
    if (this.#queued.push(chunk) === 1) this.#wakeReader();
    this.#queuedBytes += chunk.length;
    this.#receivedBytes += chunk.length;
    if (this.#queuedBytes < HIGH_WATER_MARK) return true;
    // If undici is paused on the last byte, it treats a normal close as a dropped connection.
    if (this.bytesDue === 0) return true;
    this.#isPaused = true;
    return false;
  }

  end(): void {
    if (this.#state === 'open') this.#state = 'whole';
    this.#wakeReader();
  }

  /** The reader gets the queued bytes, and then the error. */
  fail(error: unknown): void {
    if (this.#state !== 'open') return;
    this.#state = 'failed';
    this.#error = error;
    this.#wakeReader();
  }

  /** The reader gets the error at once, unless it has read the whole body. */
  discard(error: unknown): void {
    if (this.isWhole && this.isEmpty) return;
    this.clear();
    this.#state = 'open';
    this.fail(error);
  }

  /** All that is queued, as one chunk: a server may send millions of tiny ones. */
  joined(): Uint8Array | undefined {
    return this.#queued.length > 1 ? Buffer.concat(this.#queued) : this.#queued[0];
  }

  clear(): void {
    this.#queued = [];
    this.#queuedBytes = 0;
  }

  async *chunks(): Chunks {
    for (;;) {
      const chunk = this.joined();
      this.clear();
      if (chunk) yield chunk;
      else if (this.#state === 'failed') throw this.#error;
      else if (this.#state === 'whole') return;
      else await this.#more();
    }
  }

  #more(): Promise<void> {
    return new Promise((resolve) => {
      this.#wakeReader = resolve;
      if (!this.#isPaused) return;
      this.#isPaused = false;
      this.#resume();
    });
  }
}
