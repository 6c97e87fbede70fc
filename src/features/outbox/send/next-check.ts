import { type Backoff, backoffMs } from '../../../policy/decide.js';
import type { Checks } from '../entry/record.js';

interface CheckTerms {
  readonly withinMs: number;
  readonly deadlineMs: number;
  readonly backoff: Backoff;
  /** In [0, 1). */
  readonly random: number;
  /** Of the check that has just failed to settle the entry. */
  readonly startedAt: number;
  readonly now: number;
}

/**
 * Checks go on with backoff, and one comes as soon as "not found" can be believed. There is no next one once
 * they have failed to tell, from then on, for as long as the client's deadline.
 */
export function planNextCheck(
  checks: Checks,
  terms: CheckTerms,
): { checks: Checks; delayMs: number } | undefined {
  const { withinMs, deadlineMs, backoff, random, startedAt, now } = terms;
  const believedFrom = checks.doubtEndedAt + withinMs;
  const failingSince = startedAt < believedFrom ? undefined : (checks.failingSince ?? startedAt);
  const latestAt = failingSince === undefined ? believedFrom : failingSince + deadlineMs;
  if (failingSince !== undefined && now >= latestAt) return undefined;
  const count = checks.count + 1;
  const delayMs = Math.ceil(Math.max(1, Math.min(backoffMs(count, backoff, random), latestAt - now)));
  return { checks: { ...checks, count, failingSince }, delayMs };
}
