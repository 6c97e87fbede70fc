import { type Backoff, backoffMs } from './decide.js';

/** When, and how many at a time, the calls in a rate-limit queue may be sent. */
export interface Throttle {
  readonly opensAt: number;
  /** How many calls have passed the limiter since the throttle last opened. */
  readonly passed: number;
  /** `passed` for the last opening that let any through. */
  readonly passedBefore: number;
  /** How many openings in a row have let no call through. */
  readonly misses: number;
}

export const NEW_THROTTLE: Throttle = { opensAt: -Infinity, passed: 0, passedBefore: 0, misses: -1 };

export interface Rejection {
  /** The wait that the server asked for. */
  askedMs: number | undefined;
  backoff: Backoff;
  /** In [0, 1). */
  random: number;
}

/** The throttle after a call was rate limited. */
export function closeThrottle(
  throttle: Throttle,
  { askedMs, backoff, random }: Rejection,
  now: number,
): Throttle {
  // Calls that were in flight together are rejected together. That counts as one rejection.
  if (now < throttle.opensAt)
    return { ...throttle, opensAt: Math.max(throttle.opensAt, now + (askedMs ?? 0)) };
  const misses = throttle.passed > 0 ? 0 : throttle.misses + 1;
  // An opening costs the server one request, so this backoff grows at half the pace of a call's own.
  const waitMs = askedMs || backoffMs(1 + misses / 2, backoff, random);
  return { opensAt: now + waitMs, passed: 0, passedBefore: throttle.passed || throttle.passedBefore, misses };
}

/** The throttle after a call passed the limiter. One that was sent before it closed does not widen it. */
export function widenThrottle(throttle: Throttle, now: number): Throttle {
  return now < throttle.opensAt ? throttle : { ...throttle, passed: throttle.passed + 1 };
}

/**
 * How many calls may be in flight. It starts at one, and each call that passes adds one at most. All
 * calls in flight are rejected when the limit is next reached. So the number stays a small share of what the
 * limiter allows: a square root at first, and then a fifth.
 */
export function widthOf({ opensAt, passed, passedBefore }: Throttle, now: number): number {
  if (now < opensAt) return 0;
  const known = Math.max(passed, passedBefore);
  return Math.min(1 + passed, Math.floor(Math.max(Math.sqrt(2 * known + 1), known / 5)));
}

/** Less time than this is too little to wait for a turn and then make an attempt. */
const SHORTEST_ATTEMPT_MS = 100;

/** Until when a call that has sent nothing may wait for its turn, and still have time for one attempt. */
export function lastTurnAt(
  throttle: Throttle,
  call: { endsAt: number; timeoutMs: number },
  now: number,
): number {
  if (call.endsAt === Infinity) return Infinity;
  const leftMs = call.endsAt - Math.max(now, throttle.opensAt);
  return leftMs < SHORTEST_ATTEMPT_MS ? now : call.endsAt - Math.min(call.timeoutMs, leftMs / 2);
}
