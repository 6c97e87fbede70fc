// A 503 may be a limiter's, as nginx's is by default, or an outage, or one bad server among good ones. Only the
// first is helped by waiting in line: a limiter lets some calls through, and refuses most of those that rush it.

/** The pressure at which a route's calls form a line. It breaks up again at 0. */
export const FULL_PRESSURE = 20;

/** So pressure builds only while more than three in four are refused. */
const RELIEF_PER_SUCCESS = 3;

/** The pressure on a route after a call that no line had paced got a 503, or succeeded. */
export function pressureAfter(answer: 'unavailable' | 'success', pressure: number): number {
  if (answer === 'success') return Math.max(0, pressure - RELIEF_PER_SUCCESS);
  return Math.min(FULL_PRESSURE, pressure + 1);
}

const OUTAGE_AFTER_MS = 3000;

/**
 * Whether a route that answers 503 is down, as it has had no success lately. A limiter's refusals come back
 * sooner than the answers to the calls that it let in, so at first it is enough that the origin may be up.
 */
export function isDown(
  route: { firstRefusedAt: number; succeededAt: number | undefined; originMayBeUp: boolean },
  now: number,
): boolean {
  const upAt = route.succeededAt ?? (route.originMayBeUp ? route.firstRefusedAt : -Infinity);
  return now - upAt >= OUTAGE_AFTER_MS;
}
