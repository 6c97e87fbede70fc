import { randomId } from '../../base/ids.js';

// An entry's token is new with each state that it enters. It also says what its due time stands for, so
// that this is known of any entry, whether or not its record can be read.

export const claimToken = (): string => `claim:${randomId()}`;

export const isClaimToken = (token: string): boolean => token.startsWith('claim:');

/** `askedUntil` is when the wait that the server asked for ends, on the store's clock, or 0. */
export const backoffToken = (askedUntil: number): string => `backoff:${Math.ceil(askedUntil)}:${randomId()}`;

/** Whether the entry waits for nothing but the outbox's own backoff. */
export function isOwnBackoff(token: string, now: number): boolean {
  const [kind, askedUntil] = token.split(':');
  return kind === 'backoff' && Number(askedUntil) <= now;
}
