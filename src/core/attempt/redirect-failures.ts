import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { targetOf } from '../../http/request/redirect.js';
import type { Outgoing } from '../../http/request/request.js';
import { parseUrl, redactUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { type Reception, readFailure } from './receive.js';

/** For a redirect that we saw and did not follow. */
export async function refusedRedirectFailure(reception: Reception, why: string): Promise<Failure> {
  const { request, head } = reception;
  const failure = await readFailure(reception);
  failure.message += `, a redirect${toTarget(request, targetOf(request, head))} ${why}`;
  failure.transient = false;
  return failure;
}

/** For a redirect that the runtime followed, where its answer proves nothing of the request. */
export function followedRedirectFailure(request: Outgoing, head: ResponseHead): Failure {
  const target = toTarget(request, parseUrl(head.url));
  return new Failure(RequestError, `was redirected${target}, and may have arrived as a GET. Correct the URL`);
}

/** For a redirect that a browser neither followed nor shows. */
export function hiddenRedirectFailure({ method }: Outgoing): Failure {
  // A browser that is left to follow may turn a POST into a GET.
  const advice =
    method === 'POST'
      ? 'Correct the URL, which may lack a slash at its end'
      : "If you trust the server, set redirect: 'follow'";
  return new Failure(RequestError, `was redirected, and the browser hides where. ${advice}`);
}

/** Added to a network failure where the browser was told to follow redirects only within the origin. */
export const LEFT_THE_ORIGIN =
  ", or was redirected to another origin. If you trust that one, set redirect: 'follow'";

/** Names the target without its query, which may hold secrets. */
function toTarget({ url }: Outgoing, target: URL | undefined): string {
  if (!target) return '';
  return ` to ${target.origin === url.origin ? target.pathname : redactUrl(target)}`;
}
