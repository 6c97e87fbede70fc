import { refuse } from '../base/checks.js';
import type {
  ClaimRequest,
  EntryChange,
  EntryCounts,
  EntryFilter,
  EntrySummary,
  IntentRecord,
  NewEntry,
} from './store.js';

// The rules of the memory and IndexedDB stores. The SQL stores have the same rules in their statements.

export function isSameIntent(a: IntentRecord | undefined, b: IntentRecord | undefined): boolean {
  return a?.version === b?.version && a?.key === b?.key && a?.state === b?.state && a?.uses === b?.uses;
}

export function isPrunable(record: IntentRecord, createdBy: number, version: number): boolean {
  const isSettled = record.state === 'done' || record.uses === 0;
  return isSettled && record.createdAt <= createdBy && record.version <= version;
}

export function afterAdd(owner: string, entry: NewEntry, atFront: boolean, now: number): EntrySummary {
  const { id, lane, record, token, notBefore = now } = entry;
  const dueAt = atFront ? Math.max(now, Math.ceil(notBefore)) : null;
  return { owner, id, lane, record, token, reason: null, attempts: 0, doubtAt: null, addedAt: now, dueAt };
}

export function afterClaim(
  entry: EntrySummary,
  { token, leaseMs }: ClaimRequest,
  now: number,
): Partial<EntrySummary> {
  const leased = { token, dueAt: now + leaseMs };
  if (entry.reason !== null) return leased;
  return { ...leased, attempts: entry.attempts + 1, doubtAt: entry.doubtAt ?? now };
}

export function afterChange(change: EntryChange, atFront: boolean, now: number): Partial<EntrySummary> {
  const { record, token, reason, attempts, doubtAt, delayMs, delayUntil = now + delayMs } = change;
  return { record, token, reason, attempts, doubtAt, dueAt: atFront && comesDue(change) ? delayUntil : null };
}

export function comesDue({ reason, unreported = false }: EntryChange): boolean {
  return reason === null || unreported;
}

export function isDue({ dueAt }: EntrySummary, dueBy: number): boolean {
  return dueAt !== null && dueAt <= dueBy;
}

export function isFromFuture({ addedAt, doubtAt, dueAt }: EntrySummary, now: number): boolean {
  const stampedAt = Math.max(addedAt, doubtAt ?? 0);
  return stampedAt > now && (dueAt ?? 0) >= stampedAt;
}

export function passes(entry: EntrySummary, filter: EntryFilter | undefined, now: number): boolean {
  if (filter === 'delayed') return entry.dueAt !== null && entry.dueAt > now;
  if (filter === 'future') return isFromFuture(entry, now);
  return !filter || (filter === 'pending') === (entry.reason === null);
}

/** Every store numbers its entries in the order added, from 1, and a cursor is that number as text. */
export function seqOf(cursor = '0'): number {
  if (typeof cursor === 'string' && /^\d{1,16}$/.test(cursor)) return Number(cursor);
  return refuse('after must be the cursor of an entry that list returned.');
}

/** Adds up groups of entries. Each group has the reason that it is parked for, or `null` if it is pending. */
export function countsOf(
  groups: Iterable<readonly [reason: string | null, count: number]>,
): Pick<EntryCounts, 'pending' | 'parked' | 'byReason'> {
  const counts = { pending: 0, parked: 0 };
  const byReason = new Map<string, number>();
  for (const [reason, count] of groups) {
    counts[reason === null ? 'pending' : 'parked'] += count;
    if (reason !== null && count > 0) byReason.set(reason, (byReason.get(reason) ?? 0) + count);
  }
  return { ...counts, byReason: Object.fromEntries(byReason) };
}

export function earliest(times: (number | null | undefined)[]): number | undefined {
  const known = times.filter((at) => typeof at === 'number');
  return known.length > 0 ? known.reduce((a, b) => Math.min(a, b)) : undefined;
}

/** Leaves out what a store keeps beside an entry. */
export function summaryOf(entry: EntrySummary): EntrySummary {
  const { owner, id, lane, record, token, reason, attempts, doubtAt, addedAt, dueAt } = entry;
  return { owner, id, lane, record, token, reason, attempts, doubtAt, addedAt, dueAt };
}

/** The members that the entry was added with. */
export function asAdded({ id, lane, record, body, token }: NewEntry): NewEntry {
  return { id, lane, record, body, token };
}

/** Ignoring a transaction would send an entry that the caller then rolls back. */
export function refuseTransaction(transaction: unknown): void {
  if (transaction !== undefined) refuse('transaction needs postgresStore or sqliteStore.');
}
