import { randomId } from '../../../base/ids.js';
import { afterChange } from '../../../stores/records.js';
import type { EntrySummary } from '../../../stores/store.js';
import type { Setup } from '../setup.js';
import { type Event, transition } from './state.js';

/**
 * Stores an event, and tells the subscribers. `now` is on the store's clock. It resolves to the changed entry,
 * or to `undefined` if its state does not allow the event or somebody else has changed it since it was read.
 */
export async function commit(
  { entries, changes, lease }: Setup,
  entry: EntrySummary,
  event: Event,
  now: number,
): Promise<EntrySummary | undefined> {
  const change = transition(entry, event, { now, nonce: randomId(), leaseMs: lease });
  if (!change || !(await entries.update(entry.owner, entry.id, entry.token, change))) return undefined;
  const next = { ...entry, ...afterChange(change, entry.dueAt !== null || entry.reason !== null, now) };
  changes.announce(event.type === 'park' ? 'parked' : 'updated', next.owner, next);
  return next;
}
