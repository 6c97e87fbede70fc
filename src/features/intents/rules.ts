import type { Outcome } from '../../base/errors.js';
import type { Findings } from '../../core/outcome/ledger.js';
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

/**
 * Whether the record only keeps the key of a request that was rejected in a browser. The same request is
 * sent under that key again. Any other request may take the name.
 */
export function isRejected(record: IntentRecord): boolean {
  return record.uses === 0;
}

/** What a stored record says of its write, as evidence for the ledger. */
export function outcomeOfIntent(record: IntentRecord | undefined): Outcome {
  if (!record || isRejected(record)) return 'not-applied';
  return record.state === 'done' ? 'applied' : 'unknown';
}

/** How a call ended, as far as its intent is concerned. */
export interface Use extends Pick<Findings, 'outcome' | 'ruledOut' | 'keepsKey'> {
  /** The key that the call counted a use of, if it got that far. */
  key: string | undefined;
  /** It ended while waiting behind another call under the same intent. */
  queued: boolean;
}

/** What the store should hold once a call has ended, and the outcome of the intent's other uses. */
export function settleIntent(
  stored: IntentRecord | undefined,
  use: Use,
): { next: IntentRecord | undefined; others: Outcome } {
  if (!stored) {
    // If somebody deleted the record under this call, we cannot tell who else sent the key.
    const mayBeShared = use.key ? !use.ruledOut : use.queued;
    return { next: stored, others: mayBeShared ? 'unknown' : 'not-applied' };
  }
  const ours = stored.key === use.key && stored.state === 'pending';
  if (ours && use.outcome === 'applied') return { next: { ...stored, state: 'done' }, others: 'applied' };
  if (ours && use.outcome === 'not-applied' && (stored.uses === 1 || use.ruledOut)) {
    return { next: use.keepsKey ? { ...stored, uses: 0 } : undefined, others: 'not-applied' };
  }
  return { next: stored, others: outcomeOfIntent(stored) };
}
