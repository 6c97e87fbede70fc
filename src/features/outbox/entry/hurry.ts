import { isFromFuture } from '../../../stores/records.js';
import type { EntrySummary, Owners } from '../../../stores/store.js';
import type { Setup } from '../setup.js';
import { changeAll } from './change-all.js';
import { commit } from './commit.js';
import { askedUntilOf, BACKOFF_PREFIX } from './state.js';

// Hurrying makes entries due before their time. Each function counts the entries that it has hurried.

const makeDue = (setup: Setup) => (entry: EntrySummary, now: number) =>
  commit(setup, entry, { type: 'hurry', at: now }, now);

/** Ends the entries' backoffs. A wait that the server asked for ends only with `evenIfAsked`. */
export function endBackoffs(setup: Setup, owners: Owners, { evenIfAsked = false } = {}): Promise<number> {
  function matches(entry: EntrySummary, now: number): boolean {
    const askedUntil = askedUntilOf(entry);
    return askedUntil !== undefined && (evenIfAsked || askedUntil <= now);
  }
  return changeAll(
    setup,
    owners,
    { filter: 'delayed', tokenPrefix: BACKOFF_PREFIX },
    matches,
    makeDue(setup),
  );
}

/**
 * Hurries the entries that were stamped before the clock was set back. If an entry in doubt waited for the clock
 * to catch up, its key would look younger than it is.
 */
export function hurryFromFuture(setup: Setup, owners: Owners): Promise<number> {
  return changeAll(setup, owners, { filter: 'future' }, isFromFuture, makeDue(setup));
}
