import type { HeaderReader, ResponseHead } from '../http/transport.js';
import { readResetMs } from './wait.js';

const TRANSIENT_STATUSES = [408, 425, 429, 500, 502, 503, 504];

export function isSuccess(status: number): boolean {
  return (status >= 200 && status < 300) || status === 304;
}

/** An empty body takes some bytes once it is compressed, and CORS may hide that it was. */
const MAX_EMPTY_BYTES = 32;

/** Whether a success cannot be empty. */
export function promisesContent(method: string, { status, header }: ResponseHead): boolean {
  return method !== 'HEAD' && status < 204 && Number(header('content-length')) > MAX_EMPTY_BYTES;
}

/** Whether the server marked this as its stored answer to an earlier request with the same key. */
export function isReplay(header: HeaderReader): boolean {
  return readFlag(header('idempotent-replayed') ?? header('chargebee-idempotency-replayed')) === true;
}

/** Whether a failing answer may turn out otherwise next time. The server's own word comes first. */
export function isTransient(status: number, header: HeaderReader, now: number): boolean {
  return (
    readRetryHint(header) ??
    (TRANSIENT_STATUSES.includes(status) || (status === 403 && readResetMs(header, now) !== undefined))
  );
}

export function readRetryHint(header: HeaderReader): boolean | undefined {
  return readFlag(header('stripe-should-retry')) ?? readFlag(header('x-should-retry'));
}

/** What servers answer to a key whose first request has not finished. */
export function isBusy(status: number): boolean {
  return status === 409 || status === 423;
}

function readFlag(value: string | null): boolean | undefined {
  return /^(true|false)$/i.test(value ?? '') ? /^t/i.test(value ?? '') : undefined;
}
