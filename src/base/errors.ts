import { isObject, type JsonObject } from './json.js';

/** Whether a write took effect on the server. A read is always `'not-applied'`. */
export type Outcome = 'not-applied' | 'applied' | 'unknown';

export interface FieldError {
  /** From the top of the request's body, such as `['lines', '0', 'qty']`. Empty for the whole body. */
  path: string[];
  detail: string;
}

export interface RequestErrorInit {
  method: string;
  url: string;
  attempts: number;
  outcome: Outcome;
  idempotencyKey?: string | undefined;
  cause?: unknown;
}

/** Members in which a server or a runtime may echo a credential, a query value or the request's body. */
const UNLOGGED = /^(cause|body|headers|extensions|detail|instance|fieldErrors)$/;

/** Marks the errors of every installed copy of the package. */
const BRAND = Symbol.for('surefetch.RequestError');

/** The error for any failure once a call has begun. It is safe to log as it is. */
export class RequestError extends Error {
  override name = 'RequestError';
  declare readonly method: string;
  /** With no query or userinfo. */
  declare readonly url: string;
  declare readonly attempts: number;
  declare readonly outcome: Outcome;
  declare readonly idempotencyKey: string | undefined;

  constructor(message: string, init: RequestErrorInit) {
    super(message);
    Object.defineProperty(this, BRAND, { value: true });
    // Bun prints an own `cause` in any form, and Node an inherited one.
    const hideout = 'Bun' in globalThis ? Object.create(new.target.prototype) : this;
    if (hideout !== this) Object.setPrototypeOf(this, hideout);
    for (let [name, value] of Object.entries(init)) {
      // A title that was left out of the message may quote a secret, so it is not logged either.
      const unlogged = name === 'title' ? !message.includes(value ?? '') : UNLOGGED.test(name);
      // An accessor, because Node prints `cause` even when it is not enumerable.
      const property = unlogged
        ? { get: () => value, set: (next: unknown) => (value = next) }
        : { value, enumerable: true, writable: true };
      Object.defineProperty(name === 'cause' ? hideout : this, name, { ...property, configurable: true });
    }
  }

  /** An error from another copy of the package counts too, or its `outcome` would never be read. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: subclasses inherit this test, and each asks about itself.
    return isInstance(value, this);
  }
}

/** An error response, or a 2xx that `isRefusal` counts as one. Its members are those of RFC 9457 Problem Details. */
export class ProblemError extends RequestError {
  override name = 'ProblemError';
  /** The HTTP status, whatever the body says. */
  declare readonly status: number;
  /** As sent, or else `'about:blank'`. */
  declare readonly type: string;
  /** `type`, resolved against the URL that responded. */
  declare readonly typeUri: string;
  declare readonly title: string | undefined;
  declare readonly detail: string | undefined;
  declare readonly instance: string | undefined;
  /** Every member that RFC 9457 does not define. */
  declare readonly extensions: JsonObject;
  declare readonly fieldErrors: FieldError[];
  /** Parsed if it is JSON, and otherwise text. */
  declare readonly body: unknown;
  declare readonly headers: Headers;
  /** How long the server asked us to wait, in milliseconds. */
  declare readonly retryAfter: number | undefined;
  /** This is the stored response to an earlier request with the same key. */
  declare readonly replayed: boolean;
}

/** The connection could not be made, or was dropped. */
export class NetworkError extends RequestError {
  override name = 'NetworkError';
}

/** An attempt took longer than `timeout`, or the call took longer than `deadline`. */
export class TimeoutError extends RequestError {
  override name = 'TimeoutError';
}

/** A signal aborted the call. `cause` is the signal's reason. */
export class AbortError extends RequestError {
  override name = 'AbortError';
}

/** A successful response was too large, was not JSON, or failed `schema`, whose issues are the `cause`. */
export class DecodeError extends RequestError {
  override name = 'DecodeError';
  /** What `events` got in place of an event stream: parsed if it is JSON, and otherwise text. */
  declare readonly body?: unknown;
}

/** An intent kept the request from being sent. */
export class IntentError extends RequestError {
  override name = 'IntentError';
  /** The name is in use for another request, its key is too old to resend, or the store failed. */
  declare readonly reason: 'conflict' | 'expired' | 'store';
}

/** Pagination cannot continue, or would have returned an incomplete list. */
export class PaginationError extends RequestError {
  override name = 'PaginationError';
}

const SUBCLASSES: Record<string, typeof RequestError> = {
  ProblemError,
  NetworkError,
  TimeoutError,
  AbortError,
  DecodeError,
  IntentError,
  PaginationError,
};

function isInstance(value: unknown, wanted: typeof RequestError): boolean {
  if (!isObject(value)) return false;
  if (Object.prototype.isPrototypeOf.call(wanted.prototype, value)) return true;
  return BRAND in value && (wanted === RequestError || wanted === SUBCLASSES[`${value.name}`]);
}
