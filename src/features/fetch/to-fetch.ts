import { isA } from '../../base/bytes.js';
import { ProblemError, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Awaitable } from '../../base/types.js';
import type { Call, Work } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import { applyOptions } from '../../core/options/settings.js';
import { errorOf, type Report, reportUnsent } from '../../core/outcome/report.js';
import { isStream, JSON_TYPE } from '../../http/request/body.js';
import { withHeader } from '../../http/request/headers.js';
import { isRedirect } from '../../http/request/redirect.js';
import { parseBaseUrl, redactUrl, rootOf, savedUrl } from '../../http/request/url.js';
import { keyHeaderOf } from '../keys/options.js';
import type { CallOptions, ClientSettings } from '../options.js';
import { run } from '../run.js';
import { type AnyClient, settingsFor } from '../streams/client.js';
import { readArguments } from './arguments.js';
import { rejectionOf } from './outcome.js';
import { RepeatGuard } from './repeats.js';
import { responseOf, watchBody } from './response.js';

/** A call's options, less those for the body and the data, which are the SDK's. */
export type ToFetchOptions = Omit<CallOptions, 'params' | 'json' | 'form' | 'body' | 'as' | 'schema'>;

type Target = { method: string; url: URL; redirect: RequestRedirect };

/**
 * Makes a `fetch` for an SDK. Each request is an ordinary call on `api`. If a write fails and may have been
 * applied, an identical one is rejected unsent for ten minutes, unless it has the same key or intent.
 * @param options For every request, or a function that returns them for one request.
 * @throws TypeError that names a bad option.
 */
export function toFetch(
  api: AnyClient,
  options?: ToFetchOptions | ((request: Request) => Awaitable<ToFetchOptions | undefined>),
): (input: string | URL | Request, init?: RequestInit) => Promise<Response> {
  const client = settingsFor(api, {});
  if (typeof options !== 'function') applyOptions(client, options);
  const guard = new RepeatGuard();

  return async (input, init) => {
    const { method, url, headers, body, redirect, options: given } = await readArguments(input, init ?? {});
    // A stream can be read only once, so the caller's function does not get it.
    const shown = { method, headers, body: isStream(body) ? null : body };
    const own = typeof options === 'function' ? await options(new Request(savedUrl(url), shown)) : options;
    const settings = applyOptions(applyOptions(client, given), own);
    // Stripe's SDK generates a key for every write. The caller's own takes its place.
    if (settings.intent || settings.idempotencyKey)
      settings.headers = withHeader(settings.headers, keyHeaderOf(settings), undefined);
    return send(settings, { method, url, redirect }, guard);
  };
}

async function send(settings: ClientSettings, { method, url, redirect }: Target, guard: RepeatGuard) {
  let report: Report | undefined;
  const aroundSend = async (changed: Call, work: Work) =>
    (report = await guard.send(call, () => work(changed)));
  const parts = { ...settings.parts, aroundSend };
  Object.assign(settings, { parts, as: 'stream', readsErrorsWhole: true });
  const call = createCall(settings, method, routeOf(url, settings), url.href);
  const fail = (error: RequestError) =>
    guard.recordFailure(call, error, report).then(() => rejectionOf(error));
  const isForbidden = ({ status }: { status: number }) => redirect === 'error' && isRedirect(status);
  const errorWith = (message: string) => {
    const failure = new Failure(RequestError, message);
    return errorOf(call, report ?? reportUnsent(failure), failure);
  };

  try {
    const { data, reconciled, ...head } = await run(call);
    if (isForbidden(head)) throw errorWith("was redirected, and redirect is 'error'");
    if (data !== report?.success?.data && !(isA('ReadableStream', data) && !data.locked))
      throw errorWith('got data from a plugin that is not an unread stream');
    if (reconciled) head.headers = new Headers({ 'content-type': JSON_TYPE });
    const body = data ? watchBody(data as ReadableStream, fail) : undefined;
    // An SDK takes some of our successes for failures, such as a 404 to a DELETE that was retried.
    const outcome = head.status < 300 ? undefined : report?.outcome;
    if (report && outcome === 'unknown') await guard.recordFailure(call, report, report);
    return responseOf(call, { ...head, statusText: report?.success?.head.statusText }, body, outcome);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const rejection = await fail(error);
    const head = report?.verdict?.head;
    if (!(error instanceof ProblemError && head) || isForbidden(head)) throw rejection;
    const chunks = report?.failure?.chunks as BlobPart[] | undefined;
    const body = chunks
      ? new Blob(chunks).stream()
      : new ReadableStream({ start: () => Promise.reject(rejection) });
    return responseOf(call, head, body, error.outcome);
  }
}

/** The path below `baseUrl`, or else the whole path. */
function routeOf(url: URL, { baseUrl }: ClientSettings): string {
  const root = baseUrl === undefined ? url.origin : rootOf(parseBaseUrl(baseUrl));
  const path = redactUrl(url);
  return `${path}/`.startsWith(`${root}/`) ? path.slice(root.length) || '/' : url.pathname;
}
