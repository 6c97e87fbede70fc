import { decideRetry, type RetryPolicy } from './decide.js';
import { type KeyAge, keyTimeLeftMs } from './key-age.js';

/** A long transfer that has broken off. */
export interface Interruption {
  /** The attempts made since the last one that brought something. */
  fruitless: number;
  /** The wait that the server asked for. */
  askedMs: number | undefined;
  /** The next attempt must start within this time. It is 0 for a request that cannot be repeated. */
  timeLeftMs: number;
}

/**
 * The wait before a transfer goes on, or `undefined` if it must not. A resume is a retry after a transient
 * failure, except that progress starts the count again and needs no backoff. `random` is in [0, 1).
 */
export function decideResume(
  { fruitless, askedMs, timeLeftMs }: Interruption,
  retry: RetryPolicy,
  random: number,
): number | undefined {
  return decideRetry(
    {
      diagnosis: 'transient',
      repeatable: true,
      lost: false,
      attempts: fruitless,
      retries: fruitless,
      // Each resume is an ordinary call, whose own retries draw on the budget.
      hasBudget: true,
      askedMs,
      timeLeftMs,
    },
    fruitless > 0 ? retry : { ...retry, baseDelay: 0 },
    random,
  )?.delayMs;
}

/** For how much longer a request that has been answered may be sent again. */
export function repeatableForMs(request: KeyAge & { writes: boolean; keyed: boolean }, now: number): number {
  if (!request.writes || request.idempotent) return Infinity;
  return request.keyed ? keyTimeLeftMs(request, now) : 0;
}
