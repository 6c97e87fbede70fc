import { type HeaderReader, readWaitMs } from './wait.js';

/** What the policy needs to know about a response. */
export interface StatusAndHeaders {
  readonly status: number;
  readonly header: HeaderReader;
}

/** 520 to 524 are Cloudflare's forms of 502 and 504, and 529 is "overloaded". */
const TRANSIENT_STATUSES = [408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529];

export function isSuccess(status: number): boolean {
  return (status >= 200 && status < 300) || status === 304;
}

/** Compression adds this much to a body at most, and a thousandth of its size. */
const MAX_CODING_BYTES = 32;

/**
 * Whether a body of `size` bytes, decoded, must be truncated. `coded` means that it may have been compressed,
 * and so may be a little shorter than its Content-Length.
 */
export function isTruncated(
  method: string,
  { status, header }: StatusAndHeaders,
  size: number,
  coded: boolean,
): boolean {
  const hasBody = method !== 'HEAD' && (status < 204 || status === 206 || status >= 400);
  const slack = coded ? MAX_CODING_BYTES + size / 1000 : 0;
  return hasBody && size + slack < Number(header('content-length'));
}

/** Whether the server marked this as its stored response to an earlier request with the same key. */
export function isReplay(header: HeaderReader): boolean {
  return readFlag(header('idempotent-replayed') ?? header('chargebee-idempotency-replayed')) === true;
}

/**
 * Whether this 5xx is the only response that its key will ever get. Stripe says so at once, with no replay: its
 * header means that a retry would have no further effect.
 */
export function isStoredFailure(status: number, header: HeaderReader): boolean {
  return status >= 500 && (isReplay(header) || readFlag(header('stripe-should-retry')) === false);
}

/** Whether an error response is transient. The server's own retry header comes first. */
export function isTransient(status: number, header: HeaderReader, now: number): boolean {
  // A 403 that names a wait is a rate limit, and not a lack of rights.
  const isRateLimit = status === 403 && readWaitMs(header, now) !== undefined;
  return readRetryHint(header) ?? (isRateLimit || TRANSIENT_STATUSES.includes(status));
}

export function readRetryHint(header: HeaderReader): boolean | undefined {
  return readFlag(header('stripe-should-retry')) ?? readFlag(header('x-should-retry'));
}

/** What servers return for a key whose first request has not finished. */
export function isBusy(status: number): boolean {
  return status === 409 || status === 423;
}

function readFlag(value: string | null): boolean | undefined {
  return /^(true|false)$/i.test(value ?? '') ? /^t/i.test(value ?? '') : undefined;
}
