import { isFromFuture } from '../../../stores/records.js';
import type { EntrySummary, Owners } from '../../../stores/store.js';
import type { Setup } from '../setup.js';
import { changeAll } from './change-all.js';
import { commit } from './commit.js';
import { askedUntilOf } from './state.js';

/** Whether an entry that is not due yet should be. `now` is on the store's clock. */
type ShouldHurry = (entry: EntrySummary, now: number) => boolean;

export const waitsForBackoff: ShouldHurry = (entry) => askedUntilOf(entry) !== undefined;

/** The entry is in a backoff, and any wait that the server asked for is over. */
export const waitsForOwnBackoff: ShouldHurry = (entry, now) => (askedUntilOf(entry) ?? Infinity) <= now;

/** Makes entries due before their time, and counts them. */
export function hurry(
  setup: Setup,
  owners: Owners,
  shouldHurry: ShouldHurry,
  filter: 'delayed' | 'future' = 'delayed',
): Promise<number> {
  return changeAll(setup, owners, { filter }, shouldHurry, (entry, now) =>
    commit(setup, entry, { type: 'hurry', at: now }, now),
  );
}

/**
 * Hurries the entries that were stamped before the clock was set back. If an entry in doubt waited for the clock
 * to catch up, its key would look younger than it is.
 */
export function hurryFromFuture(setup: Setup, owners: Owners): Promise<number> {
  return hurry(setup, owners, isFromFuture, 'future');
}
