import { ProblemError, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Awaitable } from '../../base/types.js';
import type { Call, Work } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import { applyOptions } from '../../core/options/settings.js';
import type { Report } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import { withHeader } from '../../http/request/headers.js';
import { isRedirect } from '../../http/request/redirect.js';
import { keyHeaderOf } from '../keys/options.js';
import { type CallOptions, type ClientSettings, settingsOf } from '../options.js';
import { run } from '../run.js';
import type { AnyClient } from '../streams/client.js';
import { withStreams } from '../streams/part/part.js';
import { type FetchArguments, readArguments, routeOf } from './arguments.js';
import { rejectionOf } from './outcome.js';
import { RepeatGuard } from './repeats.js';
import { failedResponse, successfulResponse } from './response.js';

/** A call's options, less those for the body and the data, which are the SDK's. */
export type ToFetchOptions = Omit<CallOptions, 'params' | 'json' | 'form' | 'body' | 'as' | 'schema'>;

/**
 * Makes a `fetch` for an SDK. Each request is an ordinary call on `api`. After a write has failed that may have
 * been applied, an identical one is rejected unsent for ten minutes, unless it has the same key or intent.
 * @param options For every request, or a function that returns them for one request.
 * @throws TypeError that names a bad option.
 */
export function toFetch(
  api: AnyClient,
  options?: ToFetchOptions | ((request: Request) => Awaitable<ToFetchOptions | undefined>),
): (input: string | URL | Request, init?: RequestInit) => Promise<Response> {
  const client = applyOptions(settingsOf(api), { use: [withStreams] });
  if (typeof options !== 'function') applyOptions(client, options);
  const guard = new RepeatGuard();

  return async (input, init) => {
    const given = await readArguments(input, init ?? {});
    const own = typeof options === 'function' ? await options(requestOf(given)) : options;
    const settings = applyOptions(applyOptions(client, given.options), own);
    // Stripe's SDK makes up a key for every write. The caller's own takes its place.
    if (settings.intent || settings.idempotencyKey)
      settings.headers = withHeader(settings.headers, keyHeaderOf(settings), undefined);
    return send(settings, given, guard);
  };
}

/** For the caller's function. It has no body if that is a stream, which can be read only once. */
function requestOf({ method, url, options: { headers, body } }: FetchArguments): Request {
  return new Request(url, { method, headers, body: isStream(body) ? null : body });
}

async function send(settings: ClientSettings, given: FetchArguments, guard: RepeatGuard): Promise<Response> {
  let report: Report | undefined;
  async function aroundSend(changed: Call, work: Work): Promise<Report> {
    report = await guard.send(call, () => work(changed));
    const head = report.failure ? report.verdict?.head : report.success?.head;
    if (given.redirect === 'error' && head && isRedirect(head.status))
      return { ...report, failure: new Failure(RequestError, "was redirected, and redirect is 'error'") };
    return report;
  }
  const parts = { ...settings.parts, aroundSend };
  Object.assign(settings, { parts, as: 'stream', maxErrorBytes: settings.maxResponseBytes });
  const call = createCall(settings, given.method, routeOf(given.url, settings.baseUrl), given.url.href);

  try {
    return successfulResponse(call, await run(call), report, async (error) => {
      await guard.recordFailure(call, error, report);
      return rejectionOf(error);
    });
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    await guard.recordFailure(call, error, report);
    if (error instanceof ProblemError) return failedResponse(call, error, report);
    throw rejectionOf(error);
  }
}
