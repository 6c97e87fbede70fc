import type { Outcome } from '../../base/errors.js';
import type { IntentRecord } from '../../stores/store.js';

/** The format of the records that this release writes. */
export const INTENT_VERSION = 1;

/** @throws Error if a later release wrote the record, since we cannot tell what it means. */
export function checkVersion(record: IntentRecord): IntentRecord {
  if (record.version > INTENT_VERSION) {
    throw new Error(
      `intent "${record.name}" has format version ${record.version}. Upgrade surefetch to read it`,
    );
  }
  return record;
}

export function outcomeOfIntent(record: IntentRecord): Outcome {
  return record.state === 'done' ? 'applied' : 'unknown';
}

/** How a call ended, as far as its intent is concerned. */
export interface Use {
  /** The key that the call counted a use of, if it got that far. */
  key: string | undefined;
  outcome: Outcome;
  /** The server replayed a refusal, which settles every use of the key. */
  replayed: boolean;
  /** It ended while waiting behind another call under the same intent. */
  queued: boolean | undefined;
}

/** What the store should hold once a call has ended, and what the caller is told. */
export function settleIntent(
  stored: IntentRecord | undefined,
  use: Use,
): { next: IntentRecord | undefined; outcome: Outcome } {
  if (!stored) return { next: stored, outcome: outcomeWithoutRecord(use) };
  const ours = stored.key === use.key && stored.state === 'pending';
  if (ours && use.outcome === 'applied') return { next: { ...stored, state: 'done' }, outcome: 'applied' };
  if (ours && use.outcome === 'not-applied' && (stored.uses === 1 || use.replayed)) {
    return { next: undefined, outcome: 'not-applied' };
  }
  return { next: stored, outcome: use.outcome === 'applied' ? 'applied' : outcomeOfIntent(stored) };
}

function outcomeWithoutRecord({ key, outcome, replayed, queued }: Use): Outcome {
  if (!key) return queued ? 'unknown' : 'not-applied';
  // Somebody deleted the record under this call, and with it the count of who else sent the key.
  return outcome === 'applied' || replayed ? outcome : 'unknown';
}
