import { refuse } from '../base/checks.js';
import type { ClaimRequest, EntryChange, EntrySummary, IntentRecord, NewEntry } from './store.js';

// The rules of the stores that hold objects. The SQL stores say the same in their statements.

export function isSameIntent(a: IntentRecord | undefined, b: IntentRecord | undefined): boolean {
  return a?.version === b?.version && a?.key === b?.key && a?.state === b?.state && a?.uses === b?.uses;
}

export function isPrunable(record: IntentRecord, createdBy: number, version: number): boolean {
  const isSettled = record.state === 'done' || record.uses === 0;
  return isSettled && record.createdAt <= createdBy && record.version <= version;
}

export interface QueuedEntry extends EntrySummary {
  readonly addedAt: number;
  /** `null` while it is parked, or behind another in its lane. */
  readonly dueAt: number | null;
}

export function afterAdd({ id, lane, record, token }: NewEntry, atFront: boolean, now: number): QueuedEntry {
  return {
    id,
    lane,
    record,
    token,
    reason: null,
    attempts: 0,
    doubtAt: null,
    addedAt: now,
    dueAt: atFront ? now : null,
  };
}

export function afterClaim(
  entry: QueuedEntry,
  { token, leaseMs }: ClaimRequest,
  now: number,
): Partial<QueuedEntry> {
  return { token, attempts: entry.attempts + 1, doubtAt: entry.doubtAt ?? now, dueAt: now + leaseMs };
}

export function afterChange(change: EntryChange, now: number): Partial<QueuedEntry> {
  const { record, token, reason, attempts, doubtAt, delayMs } = change;
  return { record, token, reason, attempts, doubtAt, dueAt: reason === null ? now + delayMs : null };
}

export function summaryOf({
  id,
  lane,
  record,
  token,
  reason,
  attempts,
  doubtAt,
}: EntrySummary): EntrySummary {
  return { id, lane, record, token, reason, attempts, doubtAt };
}

export function stateOf({ reason }: Pick<EntrySummary, 'reason'>): 'pending' | 'parked' {
  return reason === null ? 'pending' : 'parked';
}

/** Ignoring a transaction would send an entry that the caller then rolls back. */
export function refuseTransaction(transaction: unknown): void {
  if (transaction !== undefined) refuse('transaction needs postgresStore or sqliteStore.');
}
