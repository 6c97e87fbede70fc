import { type Backoff, backoffMs } from '../../../policy/decide.js';
import {
  closeThrottle,
  NEW_THROTTLE,
  type Throttle,
  widenThrottle,
  widthOf,
} from '../../../policy/rate-limit.js';
import type { ClaimRequest, EntrySummary } from '../../../stores/store.js';

// Each scope has a gate, which is in one of three states:
// - open: its entries are sent as slots come free.
// - paused: the server has asked for a wait, or a rate limit was reached. Nothing is sent. Afterwards the gate
//   widens step by step, like the rate-limit queue.
// - probing: its sends keep failing, so they go one at a time until the API responds.

/** This many failures in a row make a scope probe. */
const FAILURES_TO_PROBE = 24;

/** Each probe of an untried entry may put one more entry in doubt. The wait doubles to just under a minute. */
const UNTRIED_BACKOFF: Backoff = { baseDelay: 500, maxDelay: 59_000 };

/** One response pauses a whole scope for no longer than this. Its own entry waits for the full time. */
const LONGEST_PAUSE_MS = 24 * 3600_000;

/** All times are on the worker's clock. */
export interface Gate {
  /** Set from a pause until the gate has widened again. */
  readonly throttle: Throttle | undefined;
  /** The end of the wait that the server asked for. */
  readonly askedUntil: number;
  /** In a row. */
  readonly failures: number;
  /** The entry that failed last, unless it was parked. Sending it again puts no other entry in doubt. */
  readonly retry: { readonly id: string | undefined; readonly at: number };
  /** How many untried entries have failed as probes, and when the next may be tried. */
  readonly untried: { readonly count: number; readonly at: number };
}

export const OPEN: Gate = {
  throttle: undefined,
  askedUntil: 0,
  failures: 0,
  retry: { id: undefined, at: 0 },
  untried: { count: 0, at: 0 },
};

export type GateEvent =
  /** The API has accepted a write, or has rejected it for a reason of its own. */
  | { readonly type: 'responded' }
  | {
      readonly type: 'failed';
      /** As it was before its claim. */
      readonly entry: Pick<EntrySummary, 'id' | 'attempts'>;
      readonly startedAt: number;
      /** When the entry may be sent again, unless it was parked. */
      readonly dueAt: number | undefined;
    }
  | { readonly type: 'limited'; readonly askedMs: number | undefined }
  /** Skips the worker's own waits. */
  | { readonly type: 'hurried' };

export interface GateTerms {
  readonly concurrency: number;
  readonly backoff: Backoff;
  readonly now: number;
  /** In [0, 1). */
  readonly random: number;
}

export function nextGate(
  gate: Gate,
  event: GateEvent,
  { concurrency, backoff, now, random }: GateTerms,
): Gate {
  switch (event.type) {
    case 'responded': {
      const throttle = gate.throttle && widenThrottle(gate.throttle, now);
      const isNarrow = throttle && widthOf(throttle, now) < concurrency;
      return isNarrow ? { ...OPEN, throttle, askedUntil: gate.askedUntil } : OPEN;
    }
    case 'failed': {
      const { entry, startedAt, dueAt } = event;
      const failures = gate.failures + 1;
      const at = now + backoffMs(Math.max(1, failures - FAILURES_TO_PROBE), backoff, random);
      const retry = dueAt === undefined ? { id: undefined, at } : { id: entry.id, at: Math.max(at, dueAt) };
      if (!isProbing(gate) || entry.attempts > 0) return { ...gate, failures, retry };
      const count = gate.untried.count + 1;
      const untried = { count, at: startedAt + backoffMs(count, UNTRIED_BACKOFF, 1) };
      return { ...gate, failures, retry, untried };
    }
    case 'limited': {
      const askedMs = event.askedMs && Math.min(event.askedMs, LONGEST_PAUSE_MS);
      const throttle = closeThrottle(gate.throttle ?? NEW_THROTTLE, { askedMs, backoff, random }, now);
      return { ...gate, throttle, askedUntil: Math.max(gate.askedUntil, askedMs ? now + askedMs : 0) };
    }
    case 'hurried': {
      const throttle = gate.throttle && { ...gate.throttle, opensAt: gate.askedUntil };
      // While there is an entry to retry, hurrying puts no other in doubt. The clock may have been set back, though.
      const at = gate.retry.id === undefined ? 0 : Math.min(gate.untried.at, now + UNTRIED_BACKOFF.maxDelay);
      return { ...gate, throttle, retry: { ...gate.retry, at: 0 }, untried: { ...gate.untried, at } };
    }
  }
}

export function isProbing({ failures }: Gate): boolean {
  return failures >= FAILURES_TO_PROBE;
}

/** In the past unless the scope is paused. */
export function pausedUntil({ throttle }: Gate): number {
  return throttle?.opensAt ?? 0;
}

/** How many more entries the scope may claim, beside the `held` that it has. */
export function roomAt(gate: Gate, held: number, concurrency: number, now: number): number {
  const width = gate.throttle ? widthOf(gate.throttle, now) : Infinity;
  if (isProbing(gate)) return Math.min(width, choicesAt(gate, now).length, 1) - held;
  // Claim no more than could fail before probing begins.
  const failuresLeft =
    gate.failures > 0 ? Math.max(concurrency, FAILURES_TO_PROBE) - gate.failures : Infinity;
  return Math.min(width, failuresLeft) - held;
}

/** Which entries a claim may take. Of several choices, the first that finds an entry is used. */
export type Choice = Pick<ClaimRequest, 'id' | 'untried' | 'oldestFirst'>;

const LONGEST_DUE: Choice = {};

/**
 * Most probes repeat the entry that failed last. The fault may lie with that entry, so some probes take an untried
 * one: the newest and the oldest in turn. If neither kind is there, the entry that has been due longest is taken.
 */
export function choicesAt(gate: Gate, now: number): Choice[] {
  if (!isProbing(gate)) return [LONGEST_DUE];
  const { retry, untried } = gate;
  const fallback = now >= retry.at ? [LONGEST_DUE] : [];
  if (now >= untried.at) return [{ untried: true, oldestFirst: untried.count % 2 === 1 }, ...fallback];
  return now >= retry.at && retry.id !== undefined ? [{ id: retry.id }, ...fallback] : [];
}

/** When the gate next lets more through by time alone, or `Infinity`. */
export function nextChangeAt(gate: Gate, now: number): number {
  if (pausedUntil(gate) > now) return pausedUntil(gate);
  return Math.min(...(isProbing(gate) ? [gate.retry.at, gate.untried.at] : []).filter((at) => at > now));
}
