import { startTimer } from '../../base/limits.js';
import type { StoredEntry } from '../../stores/store.js';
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
  /** Aborts once the store has said that the entry is somebody else's, or gone. */
  readonly signal: AbortSignal;
  /** Until when, on our clock, an attempt may start. */
  endsAt(): number;
  /** Asks the store now, as it otherwise does on a timer. Never rejects. */
  renew(): Promise<void>;
  /** Lets no further attempt start. One in flight runs on, until a renewal finds the entry gone. */
  forfeit(): void;
  release(): void;
}

/** Keeps renewing a claim until it is released. */
export function holdLease(
  { entries, owner, lease: leaseMs }: Context,
  { entry, token, askedAt }: Claimed,
): Lease {
  const lost = new AbortController();
  let endsAt = askedAt + leaseMs;
  let forfeited = false;
  let released = false;
  let stopTimer = startTimer(leaseMs / 3, keepRenewing);

  async function renew(): Promise<void> {
    const renewedAt = Date.now();
    // A store that fails has not taken the lease away, and there is time for one more try.
    const held = await entries.renew(owner, entry.id, token, leaseMs).catch(() => undefined);
    if (held) endsAt = renewedAt + leaseMs;
    if (held === false)
      lost.abort(new Error('The outbox entry was discarded, or claimed by another worker.'));
  }

  async function keepRenewing(): Promise<void> {
    await renew();
    if (!released && !lost.signal.aborted) stopTimer = startTimer(leaseMs / 3, keepRenewing);
  }

  return {
    signal: lost.signal,
    endsAt: () => (forfeited ? 0 : endsAt),
    forfeit() {
      forfeited = true;
    },
    renew,
    release() {
      released = true;
      stopTimer();
    },
  };
}
