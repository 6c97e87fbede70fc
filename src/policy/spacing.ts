import { closeThrottle, type Refusal, type Throttle } from './rate-limit.js';

/**
 * The gap between the calls of a line. A limiter with little or no burst refuses calls that come close
 * together, however long the line was shut before. The gap narrows with each call, and widens at a refusal.
 */
export interface Spacing {
  /** When it was last widened, and to what. */
  readonly since: number;
  readonly widestMs: number;
  /** How many calls have been sent since. */
  readonly sent: number;
  /** After how many calls the gap is down to half. */
  readonly halvedAfter: number;
}

/** All that says when a line's next call may go. */
export interface Pace {
  readonly gate: Throttle;
  readonly spacing: Spacing;
}

export const NO_SPACING: Spacing = { since: -Infinity, widestMs: 0, sent: 0, halvedAfter: 1 };

/** Calls that get through until the gap is this narrow have shown that the limiter allows a burst. */
const NO_GAP_MS = 0.1;

/** A limiter that lets more than this through at an opening needs no spacing. */
const SMALL_BURST = 6;

const WIDENING = 1.3;

/** The gap takes this many times as long to halve as a refusal costs, so refusals take a small share of the time. */
const PATIENCE = 6;

/** How long after the last call the next may go. It narrows slowly near the gap that was refused, and then faster. */
export function gapOf({ widestMs, sent, halvedAfter }: Spacing): number {
  return widestMs / (1 + (sent / halvedAfter) ** 2);
}

/** A line's pace after a refusal. `sentWith` is the spacing that the refused call left under, if it had a turn. */
export function slowDown(pace: Pace, refusal: Refusal, sentWith: Spacing | undefined, now: number): Pace {
  const { gate, spacing } = pace;
  const { askedMs, backoff } = refusal;
  const closed = closeThrottle(gate, refusal, now);
  if (!sentWith) return { gate: closed, spacing };
  // Calls that were in flight together are refused together, which is one piece of news.
  if (sentWith.since !== spacing.since) return askedMs ? { gate: closed, spacing } : pace;

  const widened = (widestMs: number, halvedAfter: number): Spacing => ({
    since: now,
    widestMs,
    sent: 0,
    halvedAfter,
  });
  const gapMs = gapOf(sentWith);
  if (gapMs < NO_GAP_MS) {
    // The right gap is not known yet, so the first is wide and narrows fast.
    const isSmallBurst = gate.passed > 0 && gate.passed <= SMALL_BURST;
    return { gate: closed, spacing: widened(isSmallBurst ? backoff.baseDelay / 2 / gate.passed : 0, 1) };
  }
  if (askedMs) {
    const widestMs = Math.min(gapMs * WIDENING, askedMs);
    return { gate: closed, spacing: widened(widestMs, (PATIENCE * askedMs) / widestMs) };
  }

  // Where no wait is named, the gap stands in for the backoff, until it would be the longer of the two.
  const isRefusedAgain = sentWith.sent === 0;
  const widestMs = gapMs * (isRefusedAgain ? 2 : WIDENING);
  if (widestMs >= backoff.baseDelay) return { gate: closed, spacing: widened(backoff.baseDelay / 2, 1) };
  return { gate, spacing: widened(widestMs, PATIENCE) };
}
