import type { Outcome } from '../../base/errors.js';

interface OutboxErrorInit extends Pick<OutboxError, 'reason' | 'outcome'> {
  id?: string;
  cause?: unknown;
}

/** An outbox could not make a change to its entries, or cannot tell whether it did. */
export class OutboxError extends Error {
  override name = 'OutboxError';
  /** The id is queued with another request, the store outlasted `deadline`, or its response was lost. */
  readonly reason: 'conflict' | 'timeout' | 'store';
  /** Whether the store has the change. After `'unknown'` from `add`, add the entry again with this `id`. */
  readonly outcome: Exclude<Outcome, 'applied'>;
  /** Of the entry, if the error is from `add`. */
  readonly id: string | undefined;

  constructor(message: string, { reason, outcome, id, cause }: OutboxErrorInit) {
    super(message, cause === undefined ? {} : { cause });
    this.reason = reason;
    this.outcome = outcome;
    this.id = id;
  }
}
