import type { Outcome } from '../../../base/errors.js';
import { randomId } from '../../../base/ids.js';
import { type History, storedHistory } from '../../../core/outcome/ledger.js';
import type { Report } from '../../../core/outcome/report.js';
import { keyTimeLeftMs } from '../../../policy/key-age.js';
import type { CheckResult, Write } from '../../../policy/next-step.js';
import type { DueEntry, EntrySummary } from '../../../stores/store.js';
import { lastUseEndsAt } from '../../intents/claim.js';
import type { Setup } from '../setup.js';
import { callOf, isIdempotentEntry, keyRetentionOf, reconcilerOfEntry } from './call.js';
import { type Entry, type EntryRecord, readRecord, withoutHold } from './record.js';

// An entry's doubt is `doubtAt`, and the members of its record that `Doubt` lists. Only this file
// interprets them, and what an intent says of them comes in as a `Finding`. All times are on the store's clock.

/** The claim under which an entry is being sent. */
export interface CurrentClaim {
  /** The entry as it was before the claim. */
  readonly unclaimed: DueEntry;
  /** The store's clock less ours. */
  readonly clockOffset: number;
  now(): number;
}

/** Nothing is known of an entry whose record cannot be read. */
export function outcomeOf(
  { doubtAt }: Pick<EntrySummary, 'doubtAt'>,
  record: EntryRecord | undefined,
): Outcome {
  if (record?.applied) return 'applied';
  if (!record || record.intent?.shared) return 'unknown';
  // An entry with a `later` value to fill in was never sent, whatever an interrupted claim recorded.
  return doubtAt === null || record.blanks ? 'not-applied' : 'unknown';
}

export function outcomeOfStored(entry: EntrySummary): Outcome {
  return outcomeOf(entry, readRecord(entry));
}

/** A worker that died has left doubt behind. Ignore that if the worker cannot have made an attempt. */
export function claimedEntry(
  { body, attempts, doubtAt }: DueEntry,
  record: EntryRecord,
  claimedAt: number,
): Entry {
  const { blanks, runAt = 0, attemptsBefore } = record;
  const isBeforeItsTime = Math.max(claimedAt, doubtAt ?? 0) < runAt && attemptsBefore === undefined;
  return { record, body, attempts, doubtAt: blanks || isBeforeItsTime ? null : doubtAt };
}

/** What the stored entry tells `nextStep`. */
export function writeOf(setup: Setup, entry: Entry, now: number): Write {
  const { record, attempts } = entry;
  const { retry, deadline, reconcile } = setup.settings;
  return {
    outcome: outcomeOf(entry, record),
    idempotent: isIdempotentEntry(setup, record),
    keyTimeLeftMs: record.key === undefined ? undefined : keyTimeLeftOf(setup, entry, now),
    isStored: true,
    canCheck: !!reconcilerOfEntry(setup, record),
    withinMs: reconcile?.withinMs,
    needsNoBody: record.as === 'text',
    checks: record.checks?.count,
    isBusyTooLong: now - (record.busySince ?? Infinity) >= deadline,
    backoff: retry,
    attempts,
    attemptsLeft: setup.maxAttempts + (record.attemptsBefore ?? 0) - attempts,
    timeLeftMs: Infinity,
  };
}

/** A key ages from its first attempt in doubt. If keys are now sent another way, the server would not know it. */
function keyTimeLeftOf(setup: Setup, { record, doubtAt }: Entry, now: number): number {
  if (doubtAt === null || isIdempotentEntry(setup, record)) return Infinity;
  if ((record.keyPlace ?? setup.keyPlace) !== setup.keyPlace) return 0;
  return keyTimeLeftMs({ idempotent: false, firstUsedAt: doubtAt, retentionMs: keyRetentionOf(setup) }, now);
}

/** It is `undefined` if the key is unused, or its only use was a rejection that the server has forgotten. */
export function firstUseOfKey(setup: Setup, { record, doubtAt }: Entry, now: number): number | undefined {
  const { refusedAt } = record;
  if (doubtAt !== null || refusedAt === undefined) return doubtAt ?? undefined;
  const idempotent = isIdempotentEntry(setup, record);
  const age = { idempotent, firstUsedAt: refusedAt, retentionMs: keyRetentionOf(setup) };
  return keyTimeLeftMs(age, now) > 0 ? refusedAt : undefined;
}

/** An earlier success counts as doubt here, so that the outcome of a send tells what that send saw. */
export function historyOf({ record, doubtAt }: Entry): History {
  return storedHistory(doubtAt === null ? 'not-applied' : 'unknown', record.refusedAt !== undefined);
}

/** The latest time at which an attempt in doubt can end. */
export function doubtEndOf(setup: Setup, entry: Entry, claim: CurrentClaim): number {
  const { checks, doubtEndedAt, intent } = entry.record;
  const latest = Math.min(
    Math.max(claim.now(), otherUsesEndAt(setup, entry, claim)),
    Number.MAX_SAFE_INTEGER,
  );
  const stored = checks?.doubtEndedAt ?? doubtEndedAt;
  // A stored time is later than that only if the clock has been set back.
  if (stored !== undefined) return Math.min(stored, latest);
  // An entry comes due only after its attempts or its lease, unless it was taken over from a tab that closed.
  const { dueAt, doubtAt, attempts } = claim.unclaimed;
  return dueAt > (doubtAt ?? Infinity) && !intent?.shared && entry.attempts === attempts ? dueAt : latest;
}

/** Another use of the entry's intent may still be in flight: a direct call, or an entry that was discarded. */
function otherUsesEndAt(setup: Setup, entry: Entry, claim: CurrentClaim): number {
  const { shared, since } = entry.record.intent ?? {};
  if (!shared) return -Infinity;
  const call = callOf(setup, claim.unclaimed, entry);
  if (since !== undefined) return lastUseEndsAt(call, since) + claim.clockOffset;
  return claim.now() + Math.min(call.settings.timeout, setup.lease);
}

/** What a delivery can find out about its entry. */
export type Finding =
  | {
      readonly type: 'sent';
      readonly report: Report;
      readonly firstUsedAt: number;
      readonly isRejected: boolean;
    }
  /** The server says that the key's first request is still running. */
  | { readonly type: 'busy' }
  /** A success was seen, but `onDelivered` threw. */
  | { readonly type: 'applied' }
  /** `record` has what the entry's intent says of its other uses. */
  | { readonly type: 'intent'; readonly record: EntryRecord }
  /** `within` counts from `at`, for checks or else for a lane. */
  | { readonly type: 'doubt-ended'; readonly at: number; readonly needsCheck: boolean }
  | { readonly type: 'checked'; readonly result: CheckResult; readonly startedAt: number }
  /** No attempt so far was applied, and the write starts again. */
  | { readonly type: 'ruled-out' };

export function withFinding(entry: Entry, finding: Finding, claim: CurrentClaim): Entry {
  const { record, doubtAt } = entry;
  const { checks } = record;
  const changed = (doubt: Partial<EntryRecord>, at = doubtAt): Entry => ({
    ...entry,
    record: { ...record, ...doubt },
    doubtAt: at,
  });
  switch (finding.type) {
    case 'sent': {
      const { report, firstUsedAt, isRejected } = finding;
      const applied = record.applied || report.outcome === 'applied' || undefined;
      // A browser may have resent the request unseen, so its rejection ends the doubt only if it parks the entry.
      const isClear = report.outcome === 'not-applied' && !applied && (isRejected || !report.keepsKey);
      const refusedAt = report.keepsKey ? firstUsedAt : undefined;
      // The claim recorded doubt in case this process died. That stands unless this send disproved it.
      return changed({ applied, refusedAt }, isClear ? null : (doubtAt ?? firstUsedAt));
    }
    case 'busy':
      return changed({ busySince: record.busySince ?? claim.now() });
    case 'applied':
      return changed({ applied: true }, doubtAt ?? claim.now());
    case 'intent': {
      const { shared, since } = finding.record.intent ?? {};
      if (!shared) return changed(finding.record);
      const sharedAt = since === undefined ? claim.now() : since + claim.clockOffset;
      // Earlier checks did not allow for a use that has only now come to light.
      const kept = record.intent?.shared ? checks : undefined;
      return changed({ ...finding.record, checks: kept }, Math.min(doubtAt ?? Infinity, sharedAt));
    }
    case 'doubt-ended':
      return finding.needsCheck
        ? changed({ checks: { count: 0, ...checks, doubtEndedAt: finding.at } })
        : changed({ doubtEndedAt: finding.at });
    case 'checked': {
      const { result, startedAt } = finding;
      const failingSince = result === 'inconclusive' ? (checks?.failingSince ?? startedAt) : undefined;
      return changed({ checks: checks && { ...checks, count: checks.count + 1, failingSince } });
    }
    case 'ruled-out':
      return changed(asNewWrite(record), null);
  }
}

/** The record of a write that starts again: under a new key if it has one, and with its intent yet to take. */
export function asNewWrite(record: EntryRecord): EntryRecord {
  const forgotten = { applied: undefined, refusedAt: undefined, checks: undefined, busySince: undefined };
  return { ...withoutHold(record), ...forgotten, key: record.key && randomId() };
}

/** A parked entry as `retry` makes it pending again, with its full share of attempts and checks. */
export function asRevived(setup: Setup, entry: Entry, isNewWrite: boolean): Entry {
  const record = isNewWrite ? asNewWrite(entry.record) : entry.record;
  const checks = record.checks && { doubtEndedAt: record.checks.doubtEndedAt, count: 0 };
  // Doubt belongs to a write. That of a PUT or DELETE is about the resource, and stays.
  const keepsDoubt = !isNewWrite || (isIdempotentEntry(setup, record) && !record.resumable);
  return {
    ...entry,
    record: { ...record, checks, busySince: undefined, attemptsBefore: entry.attempts },
    doubtAt: keepsDoubt ? entry.doubtAt : null,
  };
}
