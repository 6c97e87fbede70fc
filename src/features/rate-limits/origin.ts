import type { Call } from '../../core/call/call.js';
import { WaitQueue } from './wait-queue.js';

/** A client's traffic to one origin. Each attempt in flight holds one of its `maxInFlight` slots. */
export class Origin {
  /** It is forgotten once there are none. */
  calls = 0;
  /** How many attempts have been sent. An attempt's number says what it came after, with no need of a clock. */
  sent = 0;
  hasSucceeded = false;
  #inFlight = 0;
  #waiters: WaitQueue<'slot'> | undefined;

  /** Whether some calls have got through, or may be about to. */
  get mayBeUp(): boolean {
    return this.hasSucceeded || this.#inFlight > 0;
  }

  /** Says whether there was a slot to take. */
  takeSlot({ settings }: Call): boolean {
    if (this.#inFlight >= settings.maxInFlight) return false;
    this.#inFlight++;
    return true;
  }

  /** Resolves with no slot if the call is aborted or out of time. */
  waitForSlot(call: Call): Promise<'slot' | undefined> {
    this.#waiters ??= new WaitQueue();
    return this.#waiters.join(call, call.limits.endsAt);
  }

  freeSlot(): void {
    this.#inFlight--;
    const waiters = this.#waiters;
    while (waiters?.first && this.takeSlot(waiters.first.call)) waiters.wake(waiters.first, 'slot');
  }
}
