import { ignore } from '../../base/quietly.js';
import type { Chunks } from './chunks.js';

/** How many unread bytes pause the socket. */
const HIGH_WATER_MARK = 128 * 1024;

/** Buffers a body between undici, which pushes chunks, and a reader, which pulls them. */
export class BodyQueue {
  #queued: Uint8Array[] = [];
  #queuedBytes = 0;
  #end: 'whole' | { error: Error } | undefined;
  #wakeReader = ignore;

  /** Returns `false` if the queue is full. */
  push(chunk: Uint8Array): boolean {
    if (this.#end || chunk.length === 0) return true;
    if (this.#queued.push(chunk) === 1) this.#wakeReader();
    this.#queuedBytes += chunk.length;
    return this.#queuedBytes < HIGH_WATER_MARK;
  }

  end(): void {
    this.#end ??= 'whole';
    this.#wakeReader();
  }

  /** The reader gets the queued bytes, and then the error. */
  fail(error: Error): void {
    this.#end ??= { error };
    this.#wakeReader();
  }

  /** The body, if all of it has arrived. */
  whole(): Uint8Array | undefined {
    return this.#end === 'whole' ? this.#joined() : undefined;
  }

  /** Calls `onEmpty` each time that it has to wait for more. */
  async *chunks(onEmpty: () => void): Chunks {
    for (;;) {
      const chunk = this.#joined();
      this.#queued = [];
      this.#queuedBytes = 0;
      if (chunk) yield chunk;
      else if (this.#end === 'whole') return;
      else if (this.#end) throw this.#end.error;
      else {
        await new Promise<void>((resolve) => {
          this.#wakeReader = resolve;
          onEmpty();
        });
      }
    }
  }

  /** One chunk, since a server may send millions of tiny ones. */
  #joined(): Uint8Array | undefined {
    return this.#queued.length > 1 ? Buffer.concat(this.#queued) : this.#queued[0];
  }
}
