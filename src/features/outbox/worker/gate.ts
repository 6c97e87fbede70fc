import { type Backoff, backoffMs } from '../../../policy/decide.js';
import {
  closeThrottle,
  type Throttle as Limit,
  NEW_THROTTLE,
  widenThrottle,
  widthOf,
} from '../../../policy/rate-limit.js';
import type { ClaimRequest } from '../../../stores/store.js';

// Each scope has a gate, which is in one of three states:
// - open: its entries go as slots come free.
// - paused: the server has asked for a wait, or a rate limit was reached. Nothing goes. Afterwards the gate
//   widens as that of a rate limit's line does.
// - probing: its sends keep failing, so they go one at a time until one is answered.

/** This many failures in a row make a scope probe. */
const FAILURES_TO_PROBE = 24;

/** Each probe of an untried entry may put one more in doubt, so the wait between them doubles. */
const UNTRIED_BACKOFF: Backoff = { baseDelay: 500, maxDelay: 3600_000 };

/** Where a failure parks its entry there is none to send again, so the untried ones are the only probes. */
const ONLY_PROBE_BACKOFF: Backoff = { ...UNTRIED_BACKOFF, maxDelay: 60_000 };

/** One answer stops a whole scope for no longer than this. Its own entry waits for all that was asked. */
const LONGEST_PAUSE_MS = 24 * 3600_000;

/** All times are on the worker's clock. */
export interface Gate {
  /** Set from a pause until the gate has widened again. */
  readonly limit: Limit | undefined;
  /** The end of the wait that the server asked for. */
  readonly askedUntil: number;
  /** In a row. */
  readonly failures: number;
  /** The entry that failed last, unless that parked it. Sending it again puts no other in doubt. */
  readonly retry: { readonly id: string | undefined; readonly at: number };
  readonly untried: { readonly count: number; readonly at: number };
}

export const OPEN: Gate = {
  limit: undefined,
  askedUntil: 0,
  failures: 0,
  retry: { id: undefined, at: 0 },
  untried: { count: 0, at: 0 },
};

export type GateEvent =
  /** The API has taken a write, or has refused it for a reason of its own. */
  | { readonly type: 'answered' }
  /** `dueAt` is when the entry may go again, unless it was parked. */
  | {
      readonly type: 'failed';
      readonly id: string;
      readonly dueAt?: number | undefined;
      readonly untried: boolean;
    }
  | { readonly type: 'limited'; readonly askedMs: number | undefined }
  /** The worker's own waits are to be skipped. */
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
    case 'answered': {
      const limit = gate.limit && widenThrottle(gate.limit, now);
      return limit && widthOf(limit, now) < concurrency
        ? { ...OPEN, limit, askedUntil: gate.askedUntil }
        : OPEN;
    }
    case 'failed': {
      const failures = gate.failures + 1;
      const ownAt = now + backoffMs(Math.max(1, failures - FAILURES_TO_PROBE), backoff, random);
      const retry =
        event.dueAt === undefined
          ? { id: undefined, at: ownAt }
          : { id: event.id, at: Math.max(ownAt, event.dueAt) };
      if (!isProbing(gate) || !event.untried) return { ...gate, failures, retry };
      const count = gate.untried.count + 1;
      const waitMs = backoffMs(count, retry.id === undefined ? ONLY_PROBE_BACKOFF : UNTRIED_BACKOFF, 1);
      return { ...gate, failures, retry, untried: { count, at: now + waitMs } };
    }
    case 'limited': {
      const askedMs = event.askedMs && Math.min(event.askedMs, LONGEST_PAUSE_MS);
      const limit = closeThrottle(gate.limit ?? NEW_THROTTLE, { askedMs, backoff, random }, now);
      return { ...gate, limit, askedUntil: Math.max(gate.askedUntil, askedMs ? now + askedMs : 0) };
    }
    case 'hurried': {
      const limit = gate.limit && { ...gate.limit, opensAt: gate.askedUntil };
      const untried = gate.retry.id === undefined ? { ...gate.untried, at: 0 } : gate.untried;
      return { ...gate, limit, retry: { ...gate.retry, at: 0 }, untried };
    }
  }
}

export function isProbing({ failures }: Gate): boolean {
  return failures >= FAILURES_TO_PROBE;
}

/** In the past unless the scope is paused. */
export function pausedUntil({ limit }: Gate): number {
  return limit?.opensAt ?? 0;
}

/** How many more entries the scope may have claimed, beside the `held` that it has. */
export function roomAt(gate: Gate, held: number, concurrency: number, now: number): number {
  const width = gate.limit ? widthOf(gate.limit, now) : Infinity;
  if (isProbing(gate)) return Math.min(width, choicesAt(gate, now).length, 1) - held;
  // No more are claimed than could fail before probing begins.
  const failuresLeft =
    gate.failures > 0 ? Math.max(concurrency, FAILURES_TO_PROBE) - gate.failures : Infinity;
  return Math.min(width, failuresLeft) - held;
}

/** Which entries a claim may take. Of several choices, it takes the first that finds any. */
export type Choice = Pick<ClaimRequest, 'id' | 'untried'>;

const LONGEST_DUE: Choice = {};

/**
 * A probe is the entry that failed last, and now and then the newest untried one, since the fault may lie with
 * those that have failed. If there is no such entry, the one that has been due longest takes its place.
 */
export function choicesAt(gate: Gate, now: number): Choice[] {
  if (!isProbing(gate)) return [LONGEST_DUE];
  const { retry, untried } = gate;
  if (now >= untried.at) return now >= retry.at ? [{ untried: true }, LONGEST_DUE] : [{ untried: true }];
  return now >= retry.at && retry.id !== undefined ? [{ id: retry.id }, LONGEST_DUE] : [];
}

/** When time alone next lets more through, or `Infinity`. */
export function nextChangeAt(gate: Gate, now: number): number {
  if (pausedUntil(gate) > now) return pausedUntil(gate);
  return Math.min(...(isProbing(gate) ? [gate.retry.at, gate.untried.at] : []).filter((at) => at > now));
}
