import type { EntrySummary, Owners } from '../../../stores/store.js';
import type { Setup } from '../setup.js';
import { commit } from './commit.js';
import { askedUntilOf } from './state.js';

/** Whether an entry that is not due yet should be. `now` is on the store's clock. */
export type Reason = (entry: EntrySummary, now: number) => boolean;

export const waitsForBackoff: Reason = (entry) => askedUntilOf(entry) !== undefined;

/** It waits for nothing that the server asked for. */
export const waitsForOwnBackoff: Reason = (entry, now) => (askedUntilOf(entry) ?? Infinity) <= now;

/** The clock has been set back. Left until that caught up, an entry in doubt would have a key that looks young. */
export const isFromFuture: Reason = ({ addedAt, doubtAt, dueAt }, now) => {
  const stampedAt = Math.max(addedAt, doubtAt ?? 0);
  return stampedAt > now && (dueAt ?? 0) >= stampedAt;
};

/** How many entries are changed at a time. */
const BATCH_SIZE = 8;

/** Makes entries due before their time, and says whether there were any. */
export async function hurry(setup: Setup, owners: Owners, reason: Reason): Promise<boolean> {
  const delayed = await setup.entries.list(owners, 'delayed', Infinity);
  if (delayed.length === 0) return false;
  // The clock is read after the entries, so that none of them was stamped later than this.
  const now = await setup.entries.now();
  const chosen = delayed.filter((entry) => reason(entry, now));
  for (let start = 0; start < chosen.length; start += BATCH_SIZE) {
    const batch = chosen.slice(start, start + BATCH_SIZE);
    await Promise.all(batch.map((entry) => commit(setup, entry, { type: 'hurry', at: now }, now)));
  }
  return chosen.length > 0;
}
