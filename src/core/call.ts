import * as is from '../base/checks.js';
import type { Outcome, RequestError } from '../base/errors.js';
import { describeFailure, type Failure } from '../base/failure.js';
import { createLimits, type Limits } from '../base/limits.js';
import type { Grant } from '../features/auth/tokens.js';
import type { AttemptEvent } from '../features/options.js';
import { type HeaderChanges, type HeaderMap, resolveHeaders } from '../http/request/headers.js';
import { buildRequest, type Outgoing } from '../http/request/request.js';
import { fillPath, redactUrl, withoutQuery } from '../http/request/url.js';
import type { ResponseHead } from '../http/transport.js';
import type { Diagnosis, Retry } from '../policy/decide.js';
import { isSafe } from '../policy/methods.js';
import { expectsJson, type Settings } from './settings.js';

/** The state of one call, handed from step to step. */
export interface Call {
  readonly settings: Settings;
  readonly method: string;
  readonly route: string;
  readonly url: URL;
  readonly writes: boolean;
  /** Its signals and its deadline. */
  limits: Limits;
  /** What the next attempt sends. */
  request: Outgoing;
  /** A last step for the data. If it throws a failure, the call fails. */
  refine?: (data: unknown, head: ResponseHead) => unknown;

  key?: string;
  /** From when, in epoch milliseconds, the request must not be sent. A function, since a lease moves it. */
  sendBy?: () => number;
  /** Awaited before each retry, for a caller that may have lost the right to send. Must not reject. */
  beforeRetry?: () => Promise<void>;
  /** A wait this long ends the call, for a caller that has a better place to wait. */
  maxWaitMs?: number;

  attempts: number;
  /** How many retries have counted towards `retry.limit`. */
  retries: number;
  /** What the attempt in hand costs, if it is a retry. */
  cost?: Retry['cost'];
  /** Of the last failed attempt. */
  diagnosis?: Diagnosis;
  /** The last answer to the write was a 401 that only a browser's hidden copy may have earned. */
  copyRefused?: boolean;
  /** What `auth` gave last, and the calls that share its token. */
  credentials?: HeaderChanges;
  grant?: Grant | undefined;
  /** Whether a 401 has asked for new credentials, or already had them. */
  renewal?: 'due' | 'done';

  outcome: Outcome;
  /** An attempt, of this call or of an earlier use of its key, may have arrived and gone unanswered. */
  lost?: boolean;
  /** A 303 has answered the write, and `request` now fetches its result. Holds the outcome before that. */
  seeOther?: { outcome: Outcome };
}

/** What a successful call ends with. */
export interface Answer {
  data: unknown;
  head: ResponseHead;
}

/**
 * `target`, if given, is where the call goes, and `path` only names its route.
 * @throws TypeError that names the option at fault.
 */
export function createCall(settings: Settings, method: string, path: string | URL, target?: string): Call {
  is.check('method', method, is.token);
  is.check('path', path, is.url);
  const request = buildRequest(
    settings,
    method.toUpperCase(),
    target ?? fillPath(`${path}`, settings.params),
  );
  return {
    settings,
    method: request.method,
    // Observers log it, so it has no query and no userinfo.
    route: withoutQuery(`${path}`).replace(/^(https?:\/\/)[^/]*@/i, '$1'),
    url: request.url,
    writes: !settings.safe && !isSafe(method),
    limits: createLimits(settings.signals, 'deadline', settings.deadline),
    request,
    attempts: 0,
    retries: 0,
    outcome: 'not-applied',
  };
}

/** The error that the caller would get if the call ended now. */
export function toError(call: Call, failure: Failure): RequestError {
  const { method, attempts, outcome } = call;
  const facts = { method, url: redactUrl(call.url), attempts, outcome, idempotencyKey: call.key };
  return describeFailure(failure, facts, call.writes);
}

export function eventOf({ method, route, attempts }: Call): AttemptEvent {
  return { method, route, attempt: attempts };
}

/** The headers of one of the call's requests. Credentials never leave the origin. */
export function headersOf(call: Call, request: Outgoing, credentials?: HeaderChanges): HeaderMap {
  const accept = expectsJson(call.settings) ? 'application/json, application/problem+json' : '*/*';
  const defaults = { accept, 'content-type': request.body.type };
  return resolveHeaders(defaults, request.headers, request.leftOrigin ? undefined : credentials);
}
