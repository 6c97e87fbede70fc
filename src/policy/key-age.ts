export interface KeyAge {
  /** The request can be repeated with no key. */
  idempotent: boolean;
  /** When the key may first have reached the server, in epoch milliseconds. */
  firstUsedAt: number;
  /** How long the server remembers a key. */
  retentionMs: number;
}

/** The share of the retention that is set aside for clocks, and for time on the way. */
const MARGIN = 0.1;

/** For how much longer a key may be sent. At 0 or less it has expired. */
export function keyTimeLeftMs(age: KeyAge, now: number): number {
  // A PUT or DELETE may be repeated whether or not the server remembers it.
  return age.idempotent ? Infinity : rememberedForMs(age, now);
}

/** Whether a key that is still being sent may be new to the server. */
export function mayBeForgotten(age: KeyAge, now: number): boolean {
  return age.idempotent && rememberedForMs(age, now) <= 0;
}

/** How far the clock of another machine that shares the store is taken to be behind, at most. */
const CLOCK_SKEW_MS = 60_000;

/** The latest time at which anybody who holds the key can begin an attempt with it. */
export function lastSendOf({ firstUsedAt, retentionMs }: Omit<KeyAge, 'idempotent'>): number {
  return firstUsedAt + Math.min(retentionMs, (1 - MARGIN) * retentionMs + CLOCK_SKEW_MS);
}

function rememberedForMs({ firstUsedAt, retentionMs }: KeyAge, now: number): number {
  const ageMs = now - firstUsedAt;
  // A first use in the future shows that the clock was set back, so the key may be of any age.
  return ageMs < -MARGIN * retentionMs ? 0 : (1 - MARGIN) * retentionMs - ageMs;
}

/**
 * The time from which a key that was kept after a rejection ages. Once it is too old, it starts again. The
 * caller was told that nothing was applied, and a new key would be no safer than this one.
 */
export function firstUseOfKeptKey(age: KeyAge, now: number): number {
  return keyTimeLeftMs(age, now) > 0 ? age.firstUsedAt : now;
}
