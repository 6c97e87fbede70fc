import { isFromFuture } from '../../../stores/records.js';
import type { EntrySummary, Owners } from '../../../stores/store.js';
import type { Setup } from '../setup.js';
import { commit } from './commit.js';
import { askedUntilOf } from './state.js';

/** Whether an entry that is not due yet should be. `now` is on the store's clock. */
type ShouldHurry = (entry: EntrySummary, now: number) => boolean;

export const waitsForBackoff: ShouldHurry = (entry) => askedUntilOf(entry) !== undefined;

/** It waits for nothing that the server asked for. */
export const waitsForOwnBackoff: ShouldHurry = (entry, now) => (askedUntilOf(entry) ?? Infinity) <= now;

/** How many entries are changed at a time. */
const BATCH_SIZE = 8;

/** Makes entries due before their time, and says whether there were any. */
export async function hurry(setup: Setup, owners: Owners, shouldHurry: ShouldHurry): Promise<boolean> {
  return hurryAmong(setup, await setup.entries.list(owners, 'delayed', Infinity), shouldHurry);
}

/**
 * Does that for the entries that were stamped before the clock was set back. Left until it caught up, one in doubt
 * would have a key that looks young.
 */
export async function hurryFromFuture(setup: Setup, owners: Owners): Promise<boolean> {
  return hurryAmong(setup, await setup.entries.list(owners, 'future', Infinity), isFromFuture);
}

async function hurryAmong(setup: Setup, delayed: EntrySummary[], shouldHurry: ShouldHurry): Promise<boolean> {
  if (delayed.length === 0) return false;
  // The clock is read after the entries, so that none of them was stamped later than this.
  const now = await setup.entries.now();
  const chosen = delayed.filter((entry) => shouldHurry(entry, now));
  for (let start = 0; start < chosen.length; start += BATCH_SIZE) {
    const batch = chosen.slice(start, start + BATCH_SIZE);
    await Promise.all(batch.map((entry) => commit(setup, entry, { type: 'hurry', at: now }, now)));
  }
  return chosen.length > 0;
}
