import * as is from '../../base/checks.js';
import { DecodeError, RequestError, TimeoutError } from '../../base/errors.js';
import { Failure, failingAs } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { checkLimits, createLimits, type Limits, sleep, within } from '../../base/limits.js';
import type { Schema } from '../../base/schema.js';
import type { Awaitable } from '../../base/types.js';
import { createCall } from '../../core/call.js';
import type { Result } from '../../core/hooks.js';
import { storedHistory } from '../../core/ledger.js';
import { errorOf, reportUnsent } from '../../core/report.js';
import { applyOptions, type Settings } from '../../core/settings.js';
import { validate } from '../../core/validate.js';
import { escapeBytes, parseUrl, redactUrl, savedUrl } from '../../http/request/url.js';
import { backoffMs, pollDelayMs } from '../../policy/decide.js';
import { readWaitMs } from '../../policy/wait.js';
import { type CallOptions, type ClientOptions, settingsOf } from '../options.js';
import { type AnyClient, headOf, requesterOf } from './client.js';

/** Options for each request. `deadline` alone covers the whole wait. */
export interface PollOptions<Data = unknown> extends ClientOptions, Pick<CallOptions, 'query'> {
  /** Any Standard Schema. It validates the data of each answer that is not a 202, and gives its type. */
  schema?: Schema<Data> | undefined;
  /** Whether the job has ended, for an API that also answers 200 while it runs. */
  until?: ((data: Data) => Awaitable<boolean>) | undefined;
}

const ANSWER: is.Rule = ['the result of api.request', (result) => !!membersOf(membersOf(result).headers).get];

/** A timer may fire this much early. */
const TIMER_SLACK_MS = 2;

/** A wait that fails is reported with what is known of the write that began the job. */
const ACCEPTED = storedHistory('applied');

const untilFailure = failingAs(RequestError, 'got data on which until threw');

/**
 * Waits for the job that a 202 announced, and resolves to the data of the answer that ends it.
 * @throws TypeError for a bad option, and otherwise a `RequestError`. Its outcome is `'applied'`, since
 * the job was accepted: it may still be running, and must not be started again.
 */
export async function poll<Data = unknown>(
  api: AnyClient,
  accepted: Result,
  options: PollOptions<Data> = {},
): Promise<Data> {
  is.check('result', accepted, ANSWER);
  const { until, schema, ...rest } = options;
  if (until !== undefined) is.check('until', until, is.callback);
  const settings = applyOptions(settingsOf(api), { ...rest, schema });
  const limits = createLimits(settings.signal, 'deadline', settings.deadline);
  // The client's credentials go to each URL, and a redirect may have led `accepted` away from the API.
  const origin = parseUrl(settings.baseUrl ?? accepted.url)?.origin;

  let answer = accepted;
  let url: URL | undefined;
  let attempts = 0;
  try {
    for (let polls = 1; ; polls++) {
      if (answer.status !== 202) {
        const data = (schema ? await validate(schema, answer.data, limits) : answer.data) as Data;
        if (!until || (await within(limits, (async () => until(data))(), untilFailure))) return data;
      }
      if (answer.status === 202 || !url) url = locationOf(answer, origin, !!until) ?? url;
      if (!url) throw new Failure(DecodeError, NO_LOCATION);

      await sleep(limits, waitMs(answer, polls, settings, limits));
      checkLimits(limits);
      const deadline = Math.ceil(limits.endsAt - performance.now()) || 1;
      answer = await requesterOf(api).request('GET', asPath(url), { ...rest, deadline });
      attempts += answer.attempts;
    }
  } catch (error) {
    // A request that met the deadline would name only what was left of it.
    const isLate = error instanceof TimeoutError && limits.endsAt - performance.now() < TIMER_SLACK_MS;
    const failure = isLate ? limits.overrun() : error;
    if (failure instanceof RequestError) throw Object.assign(failure, { outcome: ACCEPTED.outcome });
    const report = { ...reportUnsent(failure, ACCEPTED), attempts };
    const call = createCall({ ...settings, baseUrl: undefined }, 'GET', asPath(url ?? new URL(accepted.url)));
    throw errorOf(call, report, failure as Failure);
  }
}

const NO_LOCATION = 'has no Location or Operation-Location to poll. Across origins, CORS must expose it';

/**
 * Where both are sent, Operation-Location answers 200 with the job's state, which takes `until` to read,
 * and Location answers 202 until the job is done.
 */
function locationOf(
  { headers, url }: Result,
  origin: string | undefined,
  readsState: boolean,
): URL | undefined {
  const [location, operation] = [headers.get('location'), headers.get('operation-location')];
  const reference = readsState ? operation || location : location || operation;
  if (!reference) return undefined;
  const target = parseUrl(escapeBytes(reference), url);
  if (target && target.origin === origin) return target;
  const where = target ? `on another origin, ${redactUrl(target)}` : 'that is not a URL';
  throw new Failure(RequestError, `names a Location ${where}, which was not followed`);
}

/** Braces in a path would be taken for params. */
function asPath(url: URL): string {
  return savedUrl(url).replace(/[{}]/g, encodeURIComponent);
}

/** @throws Failure if the server wants a longer wait than the deadline leaves. */
function waitMs(answer: Result, polls: number, { retry }: Settings, limits: Limits): number {
  const askedMs = readWaitMs(headOf(answer).header, Date.now());
  const timeLeftMs = limits.endsAt - performance.now();
  if (askedMs && askedMs >= timeLeftMs) {
    throw new Failure(TimeoutError, `was told to wait ${askedMs} ms, which is past its deadline`);
  }
  const ownMs = backoffMs(askedMs === undefined ? polls : 1, retry, Math.random());
  return pollDelayMs(ownMs, askedMs, timeLeftMs);
}
