import { ignore } from '../../base/quietly.js';
import { ownerPrefixOf } from '../intents/owner.js';
import type { Context } from './context.js';
import type { Claimed } from './lease.js';
import { readPauses, writePause } from './notes.js';
import type { Throttle } from './throttle.js';

/** A shorter wait would be over before others read of it. */
const SHARED_FROM_MS = 1000;

/** One answer stops a whole scope for no longer than this. Its own entry waits for all that was asked. */
const LONGEST_PAUSE_MS = 24 * 3600_000;

type Clocks = Pick<Claimed, 'storeAt' | 'askedAt'>;

/**
 * Shares the waits that the server asks for with other workers, and with this one after a restart. A store
 * that fails here is not reported: at worst, each worker hears of the wait from the server.
 */
export class SharedPauses {
  #readAt = -Infinity;

  constructor(
    private readonly context: Context,
    private readonly throttle: Throttle,
  ) {}

  /** Pauses the scope at once. With no `askedMs` that is for our own backoff. Never rejects. */
  async pause(owner: string, askedMs: number | undefined, { storeAt, askedAt }: Clocks): Promise<void> {
    const { intents, settings } = this.context;
    const now = Date.now();
    const until = askedMs ? now + Math.ceil(Math.min(askedMs, LONGEST_PAUSE_MS)) : undefined;
    const known = Math.max(now, this.throttle.resumesAt(owner));
    this.throttle.pause(owner, until, now);
    if (until !== undefined && until - known > SHARED_FROM_MS)
      await writePause(intents, ownerPrefixOf(settings), owner, until + storeAt - askedAt).catch(ignore);
  }

  /** Reads what others have shared, unless it has just done so. Never rejects. */
  async refresh(storeAt: number): Promise<void> {
    if (Math.abs(Date.now() - this.#readAt) < SHARED_FROM_MS) return;
    const { intents, settings, owners } = this.context;
    const pauses = await readPauses(intents, ownerPrefixOf(settings), owners(), storeAt).catch(ignore);
    const now = Date.now();
    for (const { owner, until } of pauses ?? []) {
      if (this.throttle.resumesAt(owner) <= now) this.throttle.pause(owner, until - storeAt + now, now);
    }
    this.#readAt = now;
  }

  /** Makes the next `refresh` read. */
  expire(): void {
    this.#readAt = -Infinity;
  }
}
