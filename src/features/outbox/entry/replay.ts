import { keyTimeLeftMs } from '../../../policy/key-age.js';
import { isBeyondReplay } from '../../../policy/reconcile.js';
import type { Setup } from '../setup.js';
import { keyRetentionOf } from './call.js';
import { type Entry, needsKey, outcomeOf } from './record.js';

/** Whether the server may no longer know the key of an entry in doubt: it is too old, or is now sent another way. */
export function hasKeyExpired(setup: Setup, { record, doubtAt }: Omit<Entry, 'body'>, now: number): boolean {
  if (doubtAt === null || !needsKey(record)) return false;
  const age = { method: record.method, firstUsedAt: doubtAt, retentionMs: keyRetentionOf(setup) };
  return (record.keyPlace ?? setup.keyPlace) !== setup.keyPlace || keyTimeLeftMs(age, now) <= 0;
}

/** Whether an entry may have been applied, and sending it again could not tell, or could apply it twice. */
export function mustBeChecked(setup: Setup, entry: Omit<Entry, 'body'>, now: number): boolean {
  const { method, key, resumable, checks } = entry.record;
  if (outcomeOf(entry) === 'not-applied' || resumable) return false;
  const keyExpired = hasKeyExpired(setup, entry, now);
  return !!checks || isBeyondReplay({ method, keyed: !!key, keyExpired, storedFailure: false });
}
