import type { Call } from '../../core/call/call.js';
import { Waiters } from './waiters.js';

export interface RateLimitOptions {
  /** How many requests may be in flight to one origin. The rest wait. Lite needs `withRateLimits`. @default 512 */
  maxInFlight?: number | undefined;
}

export const maxInFlightOf = ({ settings }: Call): number =>
  (settings as RateLimitOptions).maxInFlight ?? 512;

/** A client's traffic to one origin. Each attempt in flight holds one of its `maxInFlight` slots. */
export class Origin {
  /** The calls under way. The origin is forgotten when there are none. */
  calls = 0;
  /** How many attempts have been sent. Their numbers order them without a clock. */
  sent = 0;
  hasSucceeded = false;
  #inFlight = 0;
  #waiters: Waiters<'slot'> | undefined;

  /** Whether some calls have succeeded, or may be about to. */
  get mayBeUp(): boolean {
    return this.hasSucceeded || this.#inFlight > 0;
  }

  /** Returns whether a slot was free. */
  takeSlot(call: Call): boolean {
    if (this.#inFlight >= maxInFlightOf(call)) return false;
    this.#inFlight++;
    return true;
  }

  /** Resolves with no slot if the call is aborted or out of time. */
  waitForSlot(call: Call): Promise<'slot' | undefined> {
    this.#waiters ??= new Waiters();
    return this.#waiters.join(call, call.limits.endsAt);
  }

  freeSlot(): void {
    this.#inFlight--;
    const waiters = this.#waiters;
    while (waiters?.first && this.takeSlot(waiters.first.call)) waiters.wake(waiters.first, 'slot');
  }
}
