import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Call } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import { applyOptions } from '../../core/options/settings.js';
import { escapeBytes, parseUrl, redactUrl, savedUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { type ClientSettings, settingsOf } from '../options.js';
import { withStreams } from './part/part.js';

/** A client from `surefetch` or `surefetch/lite`, with or without a spec. */
export interface AnyClient {
  request(...args: never): unknown;
  extend(options: never): unknown;
}

/** The settings for a call on `api`, with the part that streams need. @throws TypeError */
export function settingsFor(api: AnyClient, options: object): ClientSettings {
  return applyOptions(applyOptions(settingsOf(api), { use: [withStreams] }), options);
}

/** A call to a URL that a server named. Braces in it are not params. */
export function callTo(settings: ClientSettings, method: string, url: URL): Call<ClientSettings> {
  return createCall(settings, method, redactUrl(url), savedUrl(url));
}

export function headOf(result: { status: number; url: string; headers?: Headers }): ResponseHead {
  const { status, url, headers = new Headers() } = result;
  return { status, url, headers, redirected: false, header: (name) => headers.get(name) };
}

/** `text` in UTF-8, with one character for each byte, as a header and `btoa` take it. */
export function utf8Bytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');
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

/** The members of an error that describe its own call, and not what went wrong. */
const CALL_FACTS = /^(stack|message|name|method|url|attempts|outcome|idempotencyKey)$/;

/** Turns one call's error into a failure of the whole transfer, which has its own outcome. */
export function failureOf(error: RequestError, message: string): Failure {
  const names = Object.getOwnPropertyNames(error).filter((name) => !CALL_FACTS.test(name));
  const members = Object.fromEntries(names.map((name) => [name, error[name as keyof RequestError]]));
  return new Failure(error.constructor as typeof RequestError, message, members);
}
