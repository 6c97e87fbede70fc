import * as is from '../../base/checks.js';
import { DecodeError, RequestError, TimeoutError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { checkLimits, createLimits, type Limits, sleep } from '../../base/limits.js';
import type { Schema } from '../../base/schema.js';
import { validate } from '../../core/attempt/validate.js';
import type { Settings } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import type { Result } from '../../core/call/hooks.js';
import { errorOf, JOB_REPORTS } from '../../core/outcome/report.js';
import { parseUrl } from '../../http/request/url.js';
import { backoffMs, pollDelayMs } from '../../policy/decide.js';
import { readWaitMs } from '../../policy/wait.js';
import type { CallOptions, ClientOptions } from '../options.js';
import { run } from '../run.js';
import { type AnyClient, callTo, headOf, settingsFor, urlOnOrigins } from './client.js';
import { askUntil, type Until } from './until.js';

/** Options for each request. `deadline` alone covers the whole wait. */
export interface PollOptions<Data = unknown> extends ClientOptions, Pick<CallOptions, 'params' | 'query'> {
  /** Any Standard Schema. It validates the data that `until` and the caller get, and sets its type. */
  schema?: Schema<Data> | undefined;
  /** Whether the job has ended, for an API that also responds 200 while it runs. */
  until?: Until<Data> | undefined;
}

const JOB: is.Rule = [
  'a path or the result of api.request',
  (job) => is.url[1](job) || !!membersOf(membersOf(job).headers).get,
];

/** A timer may fire this much early. */
const TIMER_SLACK_MS = 2;

/**
 * Waits for a job, and resolves to the data of the response that ends it. `job` is the result that announced
 * it, or the path to poll.
 * @throws TypeError for a bad option, and otherwise a `RequestError`. Its outcome is `'applied'`, since
 * the job was accepted: it may still be running, and must not be started again.
 */
export async function poll<Data = unknown>(
  api: AnyClient,
  job: Result | string | URL,
  options: PollOptions<Data> = {},
): Promise<Data> {
  is.check('job', job, JOB);
  const { until, ...rest } = options;
  if (until !== undefined) is.check('until', until, is.callback);
  const { schema, ...settings } = settingsFor(api, rest);
  const limits = createLimits(settings.signal, 'deadline', settings.deadline);
  const isPath = typeof job === 'string' || job instanceof URL;
  const firstUrl = isPath ? createCall(settings, 'GET', job).url : new URL(job.url);
  /** The URL to poll. It is never a write's own URL. */
  let url = isPath || JOB_REPORTS.get(job)?.method === 'GET' ? firstUrl : undefined;
  // The client's credentials go to each URL, and a redirect may have led a result away from the API.
  const allowed = [settings.baseUrl ?? firstUrl];
  /** `url` is a status monitor, which an operation header has named. */
  let isMonitor = false;
  let attempts = 0;

  const ask = async (target: URL): Promise<Result> => {
    checkLimits(limits);
    const deadline = Math.ceil(limits.endsAt - performance.now()) || 1;
    const response = await run(callTo({ ...settings, deadline }, 'GET', target));
    attempts += response.attempts;
    return response;
  };

  try {
    let response = isPath ? await ask(firstUrl) : announcementOf(job);
    for (let polls = 1; ; polls++) {
      if (mayBeResult(response, url, !!until, isMonitor)) {
        const data = (schema ? await validate(schema, response.data, limits) : response.data) as Data;
        if (!until || (await askUntil(until, data, limits))) return data;
      }
      const operation = until && operationOf(response);
      if (operation || !isMonitor)
        url = urlOnOrigins(allowed, operation || nextLocationOf(response, url, !!until), response.url);
      isMonitor ||= !!operation;
      await sleep(limits, waitMs(response, polls, settings, limits));
      response = await ask(url as URL);
    }
  } catch (error) {
    // A request that met the deadline would name only what was left of it.
    const isLate = error instanceof TimeoutError && limits.endsAt - performance.now() < TIMER_SLACK_MS;
    const failure = isLate ? limits.overrun() : error;
    // The outcome is that of the write that began the job.
    if (failure instanceof RequestError) throw Object.assign(failure, { outcome: 'applied' });
    if (!(failure instanceof Failure)) throw failure;
    const target = { method: 'GET', url: url ?? firstUrl, writes: false };
    throw errorOf(target, { attempts, outcome: 'applied', key: undefined }, failure);
  }
}

/** Azure's APIs name a status monitor in one of these. That URL may respond 200 all along, so it needs `until`. */
function operationOf({ headers }: Result): string | null {
  return headers.get('operation-location') || headers.get('azure-asyncoperation');
}

/** The response that announced a job. A 303 that names a status monitor counts, even if it was followed. */
function announcementOf(job: Result): Result {
  const head = JOB_REPORTS.get(job)?.seeOther;
  const seeOther = head && { ...job, status: head.status, url: head.url, headers: head.headers };
  return seeOther && operationOf(seeOther) ? seeOther : job;
}

const isPending = ({ status }: Result): boolean => status === 202 || status === 303;

/** Whether the data of a response, which came from `polled` if that is set, may be that of the finished job. */
function mayBeResult(
  response: Result,
  polled: URL | undefined,
  hasUntil: boolean,
  isMonitor: boolean,
): boolean {
  // A status monitor may send its last state with a 202, so only its data tells.
  if (isPending(response) && !(isMonitor && response.data)) return false;
  const operation = operationOf(response);
  // An operation may name itself, with a new signature in its query. Any other data is not its state.
  if (operation)
    return hasUntil && !!polled && parseUrl(operation, response.url)?.pathname === polled.pathname;
  // A write that `reconcile` found has lost the response that would say whether it is still running.
  return hasUntil || !response.reconciled;
}

/** The next URL to poll for a job that has not ended. @throws Failure that says what to set, if there is none. */
function nextLocationOf(response: Result, polled: URL | undefined, hasUntil: boolean): string {
  const operation = operationOf(response);
  // The target of a 303 that names an operation may be a job that is still running.
  const isAccepted = operation ? response.status === 202 : isPending(response);
  // In any other response to a poll, Location names what the job makes.
  const location = isAccepted || !polled ? response.headers.get('location') : null;
  const next = location || (!operation && polled?.href);
  const resolve = (reference: string): string | undefined => parseUrl(reference, response.url)?.href;
  const isOperation = !!next && !!operation && resolve(next) === resolve(operation);
  if (next && !isOperation && (isAccepted || hasUntil)) return next;
  throw new Failure(DecodeError, operation ? NEEDS_UNTIL : NO_LOCATION);
}

const NEEDS_UNTIL =
  'names an operation that responds 200 while it runs. Set until, to tell from its data when it has ended';

const NO_LOCATION =
  'has no Location or Operation-Location to poll. Name the URL with poll(api, path, { until }), or have CORS expose the header';

/** @throws Failure if the server wants a longer wait than the deadline leaves. */
function waitMs(response: Result, polls: number, { retry }: Settings, limits: Limits): number {
  const askedMs = readWaitMs(headOf(response).header, Date.now());
  const timeLeftMs = limits.endsAt - performance.now();
  if (askedMs && askedMs >= timeLeftMs) {
    throw new Failure(TimeoutError, `was told to wait ${askedMs} ms, which is past its deadline`);
  }
  const ownMs = backoffMs(askedMs === undefined ? polls : 1, retry, Math.random());
  return pollDelayMs(ownMs, askedMs, timeLeftMs);
}
