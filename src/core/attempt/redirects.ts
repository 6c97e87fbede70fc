import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import {
  AMBIGUOUS,
  isRedirect,
  MAX_REDIRECTS,
  mayHaveBecomeGet,
  planBlindRedirect,
  planRedirect,
  targetOf,
} from '../../http/request/redirect.js';
import type { Outgoing } from '../../http/request/request.js';
import { parseUrl, redactUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { type Call, headersOf } from '../call/call.js';
import { readFailure } from './receive.js';
import type { Reception } from './reception.js';

/** One request of an attempt. */
export interface Hop {
  readonly request: Outgoing;
  /** How many came before it. */
  readonly count: number;
  /** Set if the runtime is left to follow redirects. It holds the options that `fetch` needs for that. */
  readonly runtimeFollows: RequestInit | undefined;
}

/** Added to a network failure if the browser was told to follow redirects only within the origin. */
export const LEFT_THE_ORIGIN =
  ", or was redirected to another origin. If you trust that one, set redirect: 'follow'";

export function isSeeOther({ status, header, redirected }: ResponseHead): boolean {
  return status === 303 && !redirected && header('location') !== null;
}

/**
 * What follows a response: another request, reading its body, or returning it unread for `redirect: 'manual'`.
 * @throws Failure for a redirect that is not safe to follow, or that the runtime should not have followed.
 */
export async function nextHop(
  call: Call,
  reception: Reception,
  hop: Hop,
): Promise<Hop | 'receive' | 'manual'> {
  const { redirect: option } = call.settings;
  const { request, head, writes, credentials } = reception;
  const { status } = head;
  const count = hop.count + 1;

  if (status === 0 && !hop.runtimeFollows) {
    const runtimeFollows =
      !option && planBlindRedirect(request, headersOf(call, request, credentials), writes);
    if (runtimeFollows) return { request, count, runtimeFollows };
    throw hiddenRedirectFailure(request);
  }
  if ((head.redirected && writes && !hop.runtimeFollows) || mayHaveBecomeGet(request, head)) {
    const target = toTarget(request, parseUrl(head.url));
    throw new Failure(
      RequestError,
      `was redirected${target}, and may have arrived as a GET. Correct the URL`,
    );
  }
  if (option === 'manual' && (writes ? isSeeOther(head) : status >= 300 && status < 400 && status !== 304))
    return 'manual';
  if (!isRedirect(status) || head.header('location') === null) return 'receive';

  const next = planNextRequest(option, reception, hop);
  if (typeof next !== 'string') return { ...hop, request: next, count };
  const failure = await readFailure(call, reception);
  failure.message += `, a redirect${toTarget(request, targetOf(request, head))} ${next}`;
  failure.transient = false;
  throw failure;
}

/** The request that follows a redirect, or the reason why none may. */
function planNextRequest(
  option: Call['settings']['redirect'],
  { request, head, writes, credentials }: Reception,
  { count }: Hop,
): Outgoing | string {
  if (option === 'manual') return AMBIGUOUS;
  if (count >= MAX_REDIRECTS) return `after ${MAX_REDIRECTS} others. Correct the URL`;
  const isTrusted = option === 'follow';
  // As with `fetch`, a trusted target also gets the headers from `auth`.
  const sent = isTrusted ? { ...request, headers: { ...request.headers, ...credentials } } : request;
  return planRedirect(sent, head, { writes, isTrusted });
}

/** For a redirect that a browser neither followed nor shows. */
function hiddenRedirectFailure({ method }: Outgoing): Failure {
  // A browser that is left to follow may turn a POST into a GET.
  const advice =
    method === 'POST'
      ? 'Correct the URL, which may lack a slash at its end'
      : "If you trust the server, set redirect: 'follow'";
  return new Failure(RequestError, `was redirected, and the browser hides where. ${advice}`);
}

/** Names the target without its query, which may hold secrets. */
function toTarget({ url }: Outgoing, target: URL | undefined): string {
  if (!target) return '';
  return ` to ${target.origin === url.origin ? target.pathname : redactUrl(target)}`;
}
