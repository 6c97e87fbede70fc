import { inBrowser } from '../runtime.js';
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

export interface RedirectTerms {
  readonly writes: boolean;
  /** The caller has set `redirect: 'follow'`, and so trusts the target as far as `fetch` would. */
  readonly isTrusted: boolean;
}

export const AMBIGUOUS = 'that does not say whether the write ran. Correct the URL';

/** The request that follows a redirect, or why none may, in words that go on from "a redirect to /orders/". */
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
    // A read still wants its range, and with it the version that the range is of.
    const selecting = writes ? {} : headersForOtherOrigin(headers);
    const method = request.method === 'HEAD' ? 'HEAD' : 'GET';
    return { method, url, headers: { ...kept, ...selecting }, body: {}, leftOrigin };
  }
  // Servers answer a POST with 301 or 302 both before and after they run it, so it can be neither resent
  // nor, as `fetch` would have it, turned into a GET whose success passes for its own.
  if (writes && status < 307 && (!isTrusted || request.method === 'POST')) return AMBIGUOUS;
  if (isStream(request.body.payload)) return 'of a stream, which cannot be sent twice. Correct the URL';
  if (writes && leftOrigin && !isTrusted)
    return "of a write to another origin. Correct the URL, or set redirect: 'follow' if you trust that one";
  return { ...request, url, headers, leftOrigin };
}

export function targetOf(request: Outgoing, { header }: ResponseHead): URL | undefined {
  return parseUrl(escapeBytes(header('location') ?? ''), request.url.href);
}

/** Less those that `fetch` drops when a redirect leaves the origin. */
function withoutCredentials(headers: HeaderChanges): HeaderChanges {
  return pickHeaders(headers, (name) => !/^((proxy-)?authorization|cookie|host)$/.test(name));
}

/**
 * Whether `redirect: 'follow'` is left to the runtime. A browser shows us no redirect. Elsewhere we follow any
 * request that `fetch` might turn into a GET.
 */
export function isLeftToRuntime({ method }: Outgoing): boolean {
  return method === 'GET' || method === 'HEAD' || inBrowser();
}

/**
 * Whether the runtime followed a redirect that only adds or drops a POST's last slash. That is no 303 to a
 * result, and if it was a 301, which the runtime does not tell, the POST arrived as a GET.
 */
export function mayHaveBecomeGet({ method, url }: Outgoing, head: ResponseHead): boolean {
  if (method !== 'POST' || !head.redirected) return false;
  const answered = parseUrl(head.url)?.pathname;
  return answered === `${url.pathname}/` || `${answered}/` === url.pathname;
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
