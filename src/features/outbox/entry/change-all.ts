import type { EntryFilter, EntrySummary, ListRequest, Owners } from '../../../stores/store.js';
import type { Setup } from '../setup.js';

/** How many entries are in memory at a time. */
const PAGE_SIZE = 2000;

/** How many entries are changed at a time. */
const BATCH_SIZE = 8;

/**
 * Pages through the entries, runs `change` on each that `matches`, and counts the truthy results.
 * It visits each entry once. `now` is on the store's clock.
 */
export async function changeAll(
  { entries }: Setup,
  owners: Owners,
  { filter, ...request }: ListRequest & { filter: EntryFilter },
  matches: (entry: EntrySummary, now: number) => boolean,
  change: (entry: EntrySummary, now: number) => Promise<unknown>,
): Promise<number> {
  let count = 0;
  let after: string | undefined;
  do {
    const page = await entries.list(owners, filter, PAGE_SIZE, { ...request, after });
    if (page.length === 0) break;
    // Read the clock after the entries, so that none of them was stamped later.
    const now = await entries.now();
    const chosen = page.filter((entry) => matches(entry, now));
    while (chosen.length > 0) {
      const results = await Promise.all(chosen.splice(0, BATCH_SIZE).map((entry) => change(entry, now)));
      count += results.filter(Boolean).length;
    }
    after = page[PAGE_SIZE - 1]?.cursor;
  } while (after !== undefined);
  return count;
}
