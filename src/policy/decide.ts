/**
 * What a failure calls for:
 * - `'limited'`: a rate limit was reached.
 * - `'running'`: an earlier request with this key has not finished.
 * - `'unauthorized'`: the API rejected the credentials, and they have not been renewed yet.
 */
export type Diagnosis = 'permanent' | 'transient' | 'limited' | 'running' | 'unauthorized';

export interface Backoff {
  baseDelay: number;
  maxDelay: number;
}

export interface RetryPolicy extends Backoff {
  limit: number;
  budget: boolean;
}

export interface Situation {
  diagnosis: Diagnosis;
  /** Sending it again cannot apply it twice. */
  repeatable: boolean;
  /** An earlier attempt may have reached the server and got no response. */
  lost: boolean;
  /** It is in a rate-limit queue, and other calls have succeeded since it last failed. */
  queueIsMoving?: boolean;
  /** It got a 429 or 503, and other calls have succeeded since it last failed, with or without a queue. */
  othersGetThrough?: boolean;
  /** The backoff doubles with each. */
  attempts: number;
  /** How many retries have counted towards `retry.limit`. */
  retries: number;
  hasBudget: boolean;
  /** The wait that the server asked for. */
  askedMs: number | undefined;
  /** The next attempt must start within this time. */
  timeLeftMs: number;
}

export interface Retry {
  delayMs: number;
  /** What it uses up: nothing, one of `retry.limit`, or that and, if it fails, some of the budget. */
  cost: 'free' | 'limit' | 'budget';
}

/** Polls speed up as the deadline nears, but not beyond this. */
const SHORTEST_LAST_POLL_MS = 100;

/** The next attempt, or `undefined` if there must be none. `random` is in [0, 1). */
export function decideRetry(situation: Situation, retry: RetryPolicy, random: number): Retry | undefined {
  const next = planRetry(situation, retry, random);
  return next && next.delayMs < situation.timeLeftMs ? next : undefined;
}

function planRetry(situation: Situation, retry: RetryPolicy, random: number): Retry | undefined {
  const { diagnosis, askedMs } = situation;
  // A request that got a 401 was not processed, so any method may be sent again.
  if (diagnosis === 'unauthorized') return { delayMs: 0, cost: 'free' };
  if (diagnosis === 'permanent' || !situation.repeatable || retry.limit === 0) return undefined;
  // The queue sets the pace.
  if (situation.queueIsMoving) return { delayMs: askedMs ?? 0, cost: 'free' };

  const ownMs = backoffMs(situation.attempts, retry, random);
  if (diagnosis === 'running' && situation.lost) {
    return { delayMs: pollDelayMs(ownMs, askedMs, situation.timeLeftMs), cost: 'free' };
  }
  const delayMs = Math.max(ownMs, askedMs ?? 0);
  // Too few calls are rejected to start a queue. The bound is for a call that always gets a 503.
  if (situation.othersGetThrough && situation.attempts <= 2 * retry.limit) return { delayMs, cost: 'free' };
  if (situation.retries >= retry.limit) return undefined;

  const charged = retry.budget && mayBeOutage(situation);
  if (charged && !situation.hasBudget) return undefined;
  return { delayMs, cost: charged ? 'budget' : 'limit' };
}

/** A rate limit that names a wait comes from a healthy server. Any other transient error may be an outage. */
export function mayBeOutage({ diagnosis, askedMs }: Situation): boolean {
  return diagnosis === 'limited' ? askedMs === undefined : diagnosis === 'transient';
}

/** The wait before a poll: our own backoff, shortened as time runs out, and never less than was asked for. */
export function pollDelayMs(ownMs: number, askedMs: number | undefined, timeLeftMs: number): number {
  return Math.max(askedMs ?? 0, Math.min(ownMs, Math.max(timeLeftMs / 2, SHORTEST_LAST_POLL_MS)));
}

/** Between half and all of a ceiling that doubles with each attempt. */
export function backoffMs(attempts: number, backoff: Backoff, random: number): number {
  const ceilingMs = Math.min(backoff.maxDelay, backoff.baseDelay * 2 ** Math.min(attempts - 1, 32));
  return Math.round((ceilingMs * (1 + random)) / 2);
}
