import { isStream } from './body.js';
import { type HeaderChanges, type HeaderMap, withoutContentHeaders } from './headers.js';
import type { Outgoing } from './request.js';
import { escapeBytes, parseUrl } from './url.js';

export const MAX_REDIRECTS = 20;

export function isRedirect(status: number): boolean {
  return [301, 302, 303, 307, 308].includes(status);
}

/** The request that follows a redirect, or the reason why none may. */
export function planRedirect(
  request: Outgoing,
  status: number,
  location: string,
  { writes, keyHeader }: { writes: boolean; keyHeader: string },
): Outgoing | string {
  const url = parseUrl(escapeBytes(location), request.url.href);
  if (!url || url.username || url.password) return 'to an invalid URL';
  const leftOrigin = request.leftOrigin || url.origin !== request.url.origin;
  const headers: HeaderChanges = leftOrigin ? {} : request.headers;

  if (status === 303) {
    const { [keyHeader]: _key, ...kept } = withoutContentHeaders(headers);
    const method = request.method === 'HEAD' ? 'HEAD' : 'GET';
    return { method, url, headers: kept, body: {}, leftOrigin };
  }
  if (writes && status < 307) return 'that does not say whether the write ran';
  if (writes && leftOrigin) return 'of a write to another origin';
  if (isStream(request.body.payload)) return 'of a stream, which cannot be sent twice';
  return { ...request, url, headers, leftOrigin };
}

/**
 * Whether a browser, which hides where a redirect leads, may be left to follow it. It drops
 * Authorization when it leaves the origin, but forwards every other header and may drop the body.
 */
export function mayFollowBlindly(request: Outgoing, headers: HeaderMap, writes: boolean): boolean {
  const harmless = /^(authorization|accept|(accept|content)-language|content-type|range)$/;
  return (
    !writes && request.body.payload === undefined && Object.keys(headers).every((name) => harmless.test(name))
  );
}
