import { TimeoutError } from '../base/errors.js';
import { Failure } from '../base/failure.js';
import { within } from '../base/limits.js';
import { Queue } from '../base/queue.js';
import type { Call } from './call.js';

interface Waiter {
  readonly maxInFlight: number;
  wake(): void;
}

/** A client's traffic to one origin. Each attempt in flight holds one of its `maxInFlight` slots. */
export class Origin {
  /** It is forgotten once there are none. */
  calls = 0;
  /** How many attempts have been sent. An attempt's number says what it came after, with no need of a clock. */
  sent = 0;
  hasSucceeded = false;
  #inFlight = 0;
  #waiters: Queue<Waiter> | undefined;

  /** Whether some calls have got through, or may be about to. */
  get mayBeUp(): boolean {
    return this.hasSucceeded || this.#inFlight > 0;
  }

  /** Says whether there was a slot to take. */
  takeSlot(maxInFlight: number): boolean {
    if (this.#inFlight >= maxInFlight) return false;
    this.#inFlight++;
    return true;
  }

  /** @throws Failure if the call is aborted or out of time, and then it holds no slot. */
  async waitForSlot({ limits, settings: { maxInFlight } }: Call): Promise<void> {
    this.#waiters ??= new Queue();
    let waiter!: Waiter;
    const woken = new Promise<void>((wake) => {
      waiter = { maxInFlight, wake };
    });
    this.#waiters.add(waiter);
    try {
      await within(limits, woken);
    } catch (failure) {
      // Its slot may have come in the same moment.
      if (this.#waiters.delete(waiter)) this.#advance();
      else this.freeSlot();
      if (failure instanceof Failure && failure.type === TimeoutError)
        throw new Failure(
          TimeoutError,
          `${failure.message}, while it waited for maxInFlight (${maxInFlight})`,
        );
      throw failure;
    }
  }

  freeSlot(): void {
    this.#inFlight--;
    this.#advance();
  }

  #advance(): void {
    const waiters = this.#waiters;
    for (let next = waiters?.first; next && this.takeSlot(next.maxInFlight); next = waiters?.first) {
      waiters?.delete(next);
      next.wake();
    }
  }
}
