import type { ResponseHead } from '../transport.js';
import { isStream } from './body.js';
import { type HeaderChanges, type HeaderMap, pickHeaders, withoutContentHeaders } from './headers.js';
import type { Outgoing } from './request.js';
import { escapeBytes, parseUrl } from './url.js';

export const MAX_REDIRECTS = 20;

/** These say which form, part or version of a resource is wanted, and hold no secret. */
const SELECTING = /^(accept(-language|-encoding)?|range|if-(range|match|unmodified-since)|last-event-id)$/;

export function isRedirect(status: number): boolean {
  return [301, 302, 303, 307, 308].includes(status);
}

/** Those of a request's own headers that may follow a redirect away from its origin. */
export function headersForOtherOrigin(headers: HeaderChanges): HeaderChanges {
  return pickHeaders(headers, (name) => SELECTING.test(name));
}

/** The request that follows a redirect, or the reason why none may. */
export function planRedirect(
  request: Outgoing,
  { status, header }: ResponseHead,
  writes: boolean,
): Outgoing | string {
  const url = parseUrl(escapeBytes(header('location') ?? ''), request.url.href);
  if (!url || url.username || url.password) return 'to an invalid URL';
  const leftOrigin = request.leftOrigin || url.origin !== request.url.origin;
  const headers = leftOrigin ? headersForOtherOrigin(request.headers) : request.headers;

  if (status === 303) {
    const kept = pickHeaders(withoutContentHeaders(headers), (name) => name !== request.keyHeader);
    // A read still wants its range, and with it the version that the range is of.
    const selecting = writes ? {} : headersForOtherOrigin(headers);
    const method = request.method === 'HEAD' ? 'HEAD' : 'GET';
    return { method, url, headers: { ...kept, ...selecting }, body: {}, leftOrigin };
  }
  if (writes && status < 307) return 'that does not say whether the write ran';
  if (writes && leftOrigin) return 'of a write to another origin';
  if (isStream(request.body.payload)) return 'of a stream, which cannot be sent twice';
  return { ...request, url, headers, leftOrigin };
}

/**
 * What `fetch` needs so that a browser, which hides where a redirect leads, may be left to follow it.
 * `undefined` if it may not: it drops Authorization when it leaves the origin, but forwards every other
 * header and may drop the body.
 */
export function planBlindRedirect(
  request: Outgoing,
  headers: HeaderMap,
  writes: boolean,
): RequestInit | undefined {
  if (writes || request.body.payload !== undefined) return undefined;
  const isHarmless = (name: string): boolean =>
    SELECTING.test(name) || /^(authorization|content-(language|type))$/.test(name);
  if (Object.keys(headers).every(isHarmless)) return {};
  // In this mode the browser fails a redirect that leaves the page's origin, before it sends anything there.
  return request.url.origin === globalThis.location?.origin ? { mode: 'same-origin' } : undefined;
}
