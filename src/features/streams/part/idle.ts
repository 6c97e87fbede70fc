import { TimeoutError } from '../../../base/errors.js';
import { Failure } from '../../../base/failure.js';
import { Canceller, startTimer } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import { uploadMsOf } from '../../../core/call/upload-time.js';
import type { StreamsCall } from './options.js';

/** A server may send its headers at once, and then nothing until it has read the whole body. */
export function idleMsOf({ settings: { idleTimeout }, request }: StreamsCall): number {
  return idleTimeout.ms + (idleTimeout.isStated ? 0 : uploadMsOf(request));
}

/** A signal that aborts when a wait for bytes lasts longer than `idleTimeout`. */
export class IdleTimer extends Canceller {
  stop: () => void = ignore;
  readonly #ms: number;

  constructor(ms: number) {
    super();
    this.#ms = ms;
  }

  /** A new wait begins. */
  restart(): void {
    this.stop();
    this.stop = startTimer(this.#ms, () => {
      const failure = new Failure(TimeoutError, `timed out at its idleTimeout of ${this.#ms} ms`);
      failure.transient = true;
      this.cancel(failure);
    });
  }
}
