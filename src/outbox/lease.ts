import { startTimer } from '../call/limits.js';
import type { StoredEntry } from '../stores/store.js';
import type { Context } from './context.js';

/** An entry as it was before this worker claimed it, and the terms of the claim. */
export interface Claimed {
  readonly entry: StoredEntry;
  readonly token: string;
  /** When the claim was made, on the store's clock. */
  readonly storeAt: number;
  /** When the claim was asked for, on ours. Counting from here errs on the safe side. */
  readonly askedAt: number;
}

export interface Lease {
  /** Aborts once the entry is known to be somebody else's, or discarded. */
  readonly signal: AbortSignal;
  /** Until when, on our clock, the entry is certainly ours. */
  endsAt(): number;
  release(): void;
}

/** Keeps renewing a claim until it is released. */
export function holdLease(
  { entries, owner, lease: leaseMs }: Context,
  { entry, token, askedAt }: Claimed,
): Lease {
  const lost = new AbortController();
  let endsAt = askedAt + leaseMs;
  let released = false;
  let stopTimer = startTimer(leaseMs / 3, renew);

  async function renew(): Promise<void> {
    const renewedAt = Date.now();
    // A store that fails has not taken the lease away, and there is time for one more try.
    const held = await entries.renew(owner, entry.id, token, leaseMs).catch(() => undefined);
    if (held) endsAt = renewedAt + leaseMs;
    if (held === false)
      lost.abort(new Error('The outbox entry was discarded, or claimed by another worker.'));
    else if (!released) stopTimer = startTimer(leaseMs / 3, renew);
  }

  return {
    signal: lost.signal,
    endsAt: () => endsAt,
    release() {
      released = true;
      stopTimer();
    },
  };
}
