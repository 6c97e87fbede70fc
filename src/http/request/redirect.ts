import { inBrowser } from '../runtime.js';
import type { ResponseHead } from '../transport.js';
import { isStream } from './body.js';
import { type HeaderChanges, type HeaderMap, pickHeaders, withoutContentHeaders } from './headers.js';
import type { Outgoing } from './request.js';
import { escapeBytes, parseUrl } from './url.js';

export const MAX_REDIRECTS = 20;

/** These headers select a representation, range or version of a resource. They hold no secret. */
const SELECTING = /^(accept(-language|-encoding)?|range|if-(range|match|unmodified-since)|last-event-id)$/;

export function isRedirect(status: number): boolean {
  return [301, 302, 303, 307, 308].includes(status);
}

/** The headers that may be sent on when a redirect leads to another origin. */
export function headersForOtherOrigin(headers: HeaderChanges): HeaderChanges {
  return pickHeaders(headers, (name) => SELECTING.test(name));
}

export interface RedirectTerms {
  readonly writes: boolean;
  /** The caller has set `redirect: 'follow'`, and so trusts the target as far as `fetch` would. */
  readonly isTrusted: boolean;
}

export const AMBIGUOUS = 'that does not say whether the write ran. Correct the URL';

/** Returns the next request, or the reason not to follow. A reason continues "a redirect to /orders/". */
export function planRedirect(
  request: Outgoing,
  head: ResponseHead,
  { writes, isTrusted }: RedirectTerms,
): Outgoing | string {
  const { status } = head;
  const url = targetOf(request, head);
  if (!url || url.username || url.password) return 'that is not a valid URL';
  const leftOrigin = request.leftOrigin || url.origin !== request.url.origin;
  const forOtherOrigin = isTrusted ? withoutCredentials : headersForOtherOrigin;
  const headers = leftOrigin ? forOtherOrigin(request.headers) : request.headers;

  if (status === 303) {
    const kept = pickHeaders(withoutContentHeaders(headers), (name) => name !== request.keyHeader);
    // A read keeps its Range header, and the headers that pin the resource's version.
    const selecting = writes ? {} : headersForOtherOrigin(headers);
    const method = request.method === 'HEAD' ? 'HEAD' : 'GET';
    return { method, url, headers: { ...kept, ...selecting }, body: {}, leftOrigin };
  }
  // A server may return 301 or 302 before or after it runs a POST, so a resend is unsafe. Changing it to a
  // GET, as `fetch` does, is also wrong: the GET's success would be taken for the POST's.
  if (writes && status < 307 && (!isTrusted || request.method === 'POST')) return AMBIGUOUS;
  if (isStream(request.body.payload)) return 'of a stream, which cannot be sent twice. Correct the URL';
  if (writes && leftOrigin && !isTrusted)
    return "of a write to another origin. Correct the URL, or set redirect: 'follow' if you trust that one";
  return { ...request, url, headers, leftOrigin };
}

export function targetOf(request: Outgoing, { header }: ResponseHead): URL | undefined {
  return parseUrl(escapeBytes(header('location') ?? ''), request.url.href);
}

/** Drops the same headers as `fetch` does on a redirect to another origin. */
function withoutCredentials(headers: HeaderChanges): HeaderChanges {
  return pickHeaders(headers, (name) => !/^((proxy-)?authorization|cookie|host)$/.test(name));
}

/**
 * Whether `redirect: 'follow'` is left to the runtime. A browser hides redirects. Elsewhere we handle any
 * request that `fetch` might turn into a GET.
 */
export function isLeftToRuntime({ method }: Outgoing): boolean {
  return method === 'GET' || method === 'HEAD' || inBrowser();
}

/**
 * Whether the runtime followed a redirect that only adds or drops a POST's last slash. Such a redirect is not
 * a 303 to a result. The runtime hides its status, and after a 301 the POST arrived as a GET.
 */
export function mayHaveBecomeGet({ method, url }: Outgoing, head: ResponseHead): boolean {
  if (method !== 'POST' || !head.redirected) return false;
  const finalPath = parseUrl(head.url)?.pathname;
  return finalPath === `${url.pathname}/` || `${finalPath}/` === url.pathname;
}

/**
 * The `fetch` options under which a browser can safely follow a redirect whose target it hides.
 * Returns `undefined` if there are none. On another origin a browser drops Authorization, but it forwards
 * every other header and may drop the body.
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
