import { type Backoff, backoffMs } from './decide.js';

/** When, and how many at a time, the calls that wait for a rate limit may go. */
export interface Throttle {
  readonly opensAt: number;
  /** How many calls have got through since it last opened. */
  readonly passed: number;
  /** How many got through the last time that any did. */
  readonly passedBefore: number;
  /** How many openings in a row have let nobody through. */
  readonly misses: number;
}

export const NEW_THROTTLE: Throttle = { opensAt: -Infinity, passed: 0, passedBefore: 0, misses: -1 };

export interface Refusal {
  /** The wait that the server asked for. */
  askedMs: number | undefined;
  backoff: Backoff;
  /** In [0, 1). */
  random: number;
}

/** The gate after a call was rate limited. */
export function closeThrottle(gate: Throttle, { askedMs, backoff, random }: Refusal, now: number): Throttle {
  // Calls that were in flight together are refused together, which is one piece of news.
  if (now < gate.opensAt) return { ...gate, opensAt: Math.max(gate.opensAt, now + (askedMs ?? 0)) };
  const misses = gate.passed > 0 ? 0 : gate.misses + 1;
  // An opening costs the server one request, so this backoff grows at half the pace of a call's own.
  const waitMs = askedMs || backoffMs(1 + misses / 2, backoff, random);
  return { opensAt: now + waitMs, passed: 0, passedBefore: gate.passed || gate.passedBefore, misses };
}

/** The gate after a call got through. One that was sent before it closed does not widen it. */
export function widenThrottle(gate: Throttle, now: number): Throttle {
  return now < gate.opensAt ? gate : { ...gate, passed: gate.passed + 1 };
}

/**
 * How many calls may be in flight. It starts at one, and each call that gets through adds one at most. All
 * in flight are refused when the limit is next reached, so it stays a small share of what the limit lets
 * through: a square root at first, and then a fifth.
 */
export function widthOf({ opensAt, passed, passedBefore }: Throttle, now: number): number {
  if (now < opensAt) return 0;
  const known = Math.max(passed, passedBefore);
  return Math.min(1 + passed, Math.floor(Math.max(Math.sqrt(2 * known + 1), known / 5)));
}

/** Less time than this is too little to wait for a turn and then make an attempt. */
const SHORTEST_ATTEMPT_MS = 100;

/** Until when a call that has sent nothing may wait for its turn, and still have time for one attempt. */
export function lastTurnAt(gate: Throttle, call: { endsAt: number; timeoutMs: number }, now: number): number {
  if (call.endsAt === Infinity) return Infinity;
  const leftMs = call.endsAt - Math.max(now, gate.opensAt);
  return leftMs < SHORTEST_ATTEMPT_MS ? now : call.endsAt - Math.min(call.timeoutMs, leftMs / 2);
}
