import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Result } from '../../core/call/hooks.js';
import { escapeBytes, parseUrl, redactUrl, savedUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import type { CallOptions, ClientOptions } from '../options.js';

/** A client from `surefetch` or `surefetch/lite`, with or without a spec. */
export interface AnyClient {
  request(...args: never): unknown;
  extend(options: never): unknown;
}

/** Going through the client's own methods keeps out of a bundle whatever that client left out. */
export interface Requester {
  request(method: string, path: string | URL, options: CallOptions): Promise<Result>;
  extend(options: ClientOptions): Requester;
}

/** A spec only narrows the types of a client's methods. */
export function requesterOf(api: AnyClient): Requester {
  return api as Requester;
}

export function headOf({
  status,
  url,
  headers = new Headers(),
}: {
  status: number;
  url: string;
  headers?: Headers;
}): ResponseHead {
  return { status, url, headers, redirected: false, header: (name) => headers.get(name) };
}

/**
 * Resolves a URL that a server named, and to which the client's credentials would go.
 * @throws Failure unless it is on the origin of one of `allowed`.
 */
export function urlOnOrigins(allowed: readonly (string | URL)[], reference: string, base: string): URL {
  const url = parseUrl(escapeBytes(reference), base);
  if (url && allowed.some((other) => parseUrl(other)?.origin === url.origin)) return url;
  const where = url ? `on another origin, ${redactUrl(url)}` : 'that is not a URL';
  throw new Failure(RequestError, `names a Location ${where}, which was not followed`);
}

/** A URL as a client's methods take it. They would read braces as params. */
export function asPath(url: URL): string {
  return savedUrl(url).replace(/[{}]/g, encodeURIComponent);
}

/** The members of an error that describe its own call, and not what went wrong. */
const CALL_FACTS = /^(stack|message|name|method|url|attempts|outcome|idempotencyKey)$/;

/** The error of one call as a failure of the transfer that made it, which has an outcome of its own. */
export function failureOf(error: RequestError, message: string): Failure {
  const names = Object.getOwnPropertyNames(error).filter((name) => !CALL_FACTS.test(name));
  const members = Object.fromEntries(names.map((name) => [name, error[name as keyof RequestError]]));
  return new Failure(error.constructor as typeof RequestError, message, members);
}
