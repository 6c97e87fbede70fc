import { closeThrottle, type Rejection, type Throttle } from './rate-limit.js';

/**
 * The gap between a queue's calls. A limiter with little or no burst rejects calls that come close together,
 * however long the queue was paused before. The gap narrows with each call, and widens at a rejection.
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

/** All that decides when a queue's next call is sent. */
export interface Pace {
  readonly throttle: Throttle;
  readonly spacing: Spacing;
}

export const NO_SPACING: Spacing = { since: -Infinity, widestMs: 0, sent: 0, halvedAfter: 1 };

/** If calls still pass when the gap is this narrow, the limiter allows a burst. */
const NO_GAP_MS = 0.1;

/** A limiter that lets more than this through at an opening needs no spacing. */
const SMALL_BURST = 6;

const WIDENING = 1.3;

/** Halving the gap takes this many times the cost of a rejection, so rejections take a small share of the time. */
const PATIENCE = 6;

/** How long after the last call the next may go. It narrows slowly near the gap that was rejected, and then faster. */
export function gapOf({ widestMs, sent, halvedAfter }: Spacing): number {
  return widestMs / (1 + (sent / halvedAfter) ** 2);
}

/** A queue's pace after a rejection. `sentWith` is the spacing when the rejected call was sent, if it had a permit. */
export function slowDown(pace: Pace, rejection: Rejection, sentWith: Spacing | undefined, now: number): Pace {
  const { throttle, spacing } = pace;
  const { askedMs, backoff } = rejection;
  const closed = closeThrottle(throttle, rejection, now);
  if (!sentWith) return { throttle: closed, spacing };
  // Calls that were in flight together are rejected together. That counts as one rejection.
  if (sentWith.since !== spacing.since) return askedMs ? { throttle: closed, spacing } : pace;

  const widened = (widestMs: number, halvedAfter: number): Spacing => ({
    since: now,
    widestMs,
    sent: 0,
    halvedAfter,
  });
  const gapMs = gapOf(sentWith);
  if (gapMs < NO_GAP_MS) {
    // The right gap is not known yet, so the first is wide and narrows fast.
    const isSmallBurst = throttle.passed > 0 && throttle.passed <= SMALL_BURST;
    return {
      throttle: closed,
      spacing: widened(isSmallBurst ? backoff.baseDelay / 2 / throttle.passed : 0, 1),
    };
  }
  if (askedMs) {
    const widestMs = Math.min(gapMs * WIDENING, askedMs);
    return { throttle: closed, spacing: widened(widestMs, (PATIENCE * askedMs) / widestMs) };
  }

  // If the server names no wait, the gap replaces the backoff until it would be the longer of the two.
  const isRejectedAgain = sentWith.sent === 0;
  const widestMs = gapMs * (isRejectedAgain ? 2 : WIDENING);
  if (widestMs >= backoff.baseDelay) return { throttle: closed, spacing: widened(backoff.baseDelay / 2, 1) };
  return { throttle, spacing: widened(widestMs, PATIENCE) };
}
