// A 503 may come from a limiter, as nginx's does by default, from an outage, or from one bad server among good
// ones. A queue helps only with a limiter. A limiter lets some calls through, and rejects most of a burst.

/** The pressure at which a route's calls start a queue. The queue ends at 0. */
export const FULL_PRESSURE = 20;

/** So pressure builds only while more than three in four are rejected. */
const RELIEF_PER_SUCCESS = 3;

/** The pressure on a route after a call that was not queued got a 503, or succeeded. */
export function pressureAfter(response: 'unavailable' | 'success', pressure: number): number {
  if (response === 'success') return Math.max(0, pressure - RELIEF_PER_SUCCESS);
  return Math.min(FULL_PRESSURE, pressure + 1);
}

const OUTAGE_AFTER_MS = 3000;

/**
 * Whether a route that returns 503 is down, which it is if it has had no recent success. A limiter's
 * rejections arrive before the responses to the calls that it let in. So at first it is enough that the origin
 * may be up.
 */
export function isDown(
  route: { firstRejectedAt: number; succeededAt: number | undefined; originMayBeUp: boolean },
  now: number,
): boolean {
  const upAt = route.succeededAt ?? (route.originMayBeUp ? route.firstRejectedAt : -Infinity);
  return now - upAt >= OUTAGE_AFTER_MS;
}
