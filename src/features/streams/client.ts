import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Result } from '../../core/call/hooks.js';
import { escapeBytes, parseUrl, redactUrl, savedUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { type CallOptions, type ClientOptions, settingsOf } from '../options.js';
import { withStreams } from './part/part.js';

/** A client from `surefetch` or `surefetch/lite`, with or without a spec. */
export interface AnyClient {
  request(...args: never): unknown;
  extend(options: never): unknown;
}

export interface Requester {
  request(method: string, path: string | URL, options: CallOptions): Promise<Result>;
  extend(options: ClientOptions): Requester;
}

/** The client with the part that streams need. @throws TypeError if `api` is not a client. */
export function requesterOf(api: AnyClient): Requester {
  settingsOf(api);
  // The cast is safe: a spec only narrows the types of a client's methods.
  return (api as Requester).extend({ use: [withStreams] });
}

export function headOf(result: { status: number; url: string; headers?: Headers }): ResponseHead {
  const { status, url, headers = new Headers() } = result;
  return { status, url, headers, redirected: false, header: (name) => headers.get(name) };
}

/**
 * Resolves a URL that a server named. The client's credentials may be sent to it.
 * @throws Failure unless it is on the origin of one of `allowed`.
 */
export function urlOnOrigins(allowed: readonly (string | URL)[], reference: string, base: string): URL {
  const url = parseUrl(escapeBytes(reference), base);
  if (url && allowed.some((other) => parseUrl(other)?.origin === url.origin)) return url;
  const where = url ? `on another origin, ${redactUrl(url)}` : 'that is not a URL';
  throw new Failure(RequestError, `names a Location ${where}, which was not followed`);
}

/** A URL as a path for a client's methods, which would read braces as params. */
export function asPath(url: URL): string {
  return savedUrl(url).replace(/[{}]/g, encodeURIComponent);
}

/** The members of an error that describe its own call, and not what went wrong. */
const CALL_FACTS = /^(stack|message|name|method|url|attempts|outcome|idempotencyKey)$/;

/** Turns one call's error into a failure of the whole transfer, which has its own outcome. */
export function failureOf(error: RequestError, message: string): Failure {
  const names = Object.getOwnPropertyNames(error).filter((name) => !CALL_FACTS.test(name));
  const members = Object.fromEntries(names.map((name) => [name, error[name as keyof RequestError]]));
  return new Failure(error.constructor as typeof RequestError, message, members);
}
