import { ignore } from '../../base/quietly.js';
import type { EntrySummary } from '../../stores/store.js';
import type { Context } from './context.js';
import { isOwnBackoff } from './tokens.js';

// The two reasons to make an entry due before its time. `now` is on the store's clock.

/** How many entries are made due at a time. */
const BATCH_SIZE = 8;

/** For entries that wait for nothing but the outbox's own backoff. */
export function skipBackoff(context: Context, now: number): Promise<unknown> {
  return makeDue(context, ({ token }) => isOwnBackoff(token, now), now);
}

/**
 * For entries whose due time was set before the clock was set back. Left until the clock caught up, one in
 * doubt would have a key that looks young again. Says whether there were any, and never rejects: whatever
 * the store is asked next reports its failure.
 */
export async function undoClockChange(context: Context, now?: number): Promise<boolean> {
  function isFromFuture({ addedAt, doubtAt, dueAt }: EntrySummary, at: number): boolean {
    const stampedAt = Math.max(addedAt, doubtAt ?? 0);
    return stampedAt > at && (dueAt ?? 0) >= stampedAt;
  }
  return !!(await makeDue(context, isFromFuture, now).catch(ignore));
}

async function makeDue(
  { entries, owners }: Context,
  qualifies: (entry: EntrySummary, now: number) => boolean,
  dueAt: number | undefined,
): Promise<number> {
  const delayed = await entries.list(owners(), 'delayed', Infinity);
  // The clock is read after the entries, so that none of them was stamped later than this.
  const now = delayed.length > 0 ? await entries.now() : 0;
  const chosen = delayed.filter((entry) => qualifies(entry, now));
  for (let start = 0; start < chosen.length; start += BATCH_SIZE) {
    const updates = chosen.slice(start, start + BATCH_SIZE).map((entry) => {
      const { owner, id, record, token, reason, attempts, doubtAt } = entry;
      const unchanged = { record, token, reason, attempts, doubtAt, unreported: reason !== null };
      return entries.update(owner, id, token, { ...unchanged, delayMs: 0, delayUntil: dueAt });
    });
    await Promise.all(updates);
  }
  return chosen.length;
}
