import * as is from '../base/checks.js';
import type { ProblemError } from '../base/errors.js';
import { randomId } from '../base/ids.js';
import { createLimits, type Limits } from '../base/limits.js';
import { type HeaderChanges, type HeaderMap, resolveHeaders } from '../http/request/headers.js';
import { buildRequest, type Outgoing } from '../http/request/request.js';
import { fillPath, withoutQuery } from '../http/request/url.js';
import { isSafe } from '../policy/methods.js';
import { expectsJson } from './call-options.js';
import type { AttemptEvent, Context } from './hooks.js';
import type { Settings } from './settings.js';
import { withUploadTime } from './upload-time.js';

/** What the caller asked for. It never changes: a step that adds to it, such as a key, makes a copy. */
export interface Call<Full extends Settings = Settings> {
  /** Made when it is first asked for, since most calls never need one. */
  readonly id: () => string;
  /** Its default time limits include the time for its body. */
  readonly settings: Full;
  readonly context: Context;
  readonly method: string;
  readonly route: string;
  /** Where the call was made to, whatever a key or a redirect makes of `request`. */
  readonly url: URL;
  readonly writes: boolean;
  /** Its signals and its deadline. */
  readonly limits: Limits;
  readonly request: Outgoing;
  /** The idempotency key that `request` carries. */
  readonly key: Key | undefined;
}

export interface Key {
  readonly value: string;
  /** When it may first have reached the server, in epoch milliseconds. By default, with the first attempt. */
  readonly firstUsedAt: number | undefined;
  readonly retentionMs: number;
  /** The caller's own word on whether a failure means that the key's first request is still running. */
  readonly inProgress: ((error: ProblemError) => unknown) | undefined;
}

/**
 * `target`, if given, is where the call goes, and `path` only names its route.
 * @throws TypeError that names the option at fault.
 */
export function createCall<Full extends Settings>(
  given: Full,
  method: string,
  path: string | URL,
  target?: string,
): Call<Full> {
  is.check('method', method, is.token);
  is.check('path', path, is.url);
  if (given.schema && given.as === 'stream') is.refuse("schema cannot check as: 'stream'.");
  const request = buildRequest(given, method.toUpperCase(), target ?? fillPath(`${path}`, given.params));
  const settings = withUploadTime(given, request);
  let id: string | undefined;
  return {
    id: () => (id ??= randomId()),
    settings,
    // A copy, so that what a plugin notes in it stays with this call.
    context: { ...settings.context },
    method: request.method,
    // Observers log it, so it has no query and no userinfo.
    route: withoutQuery(`${path}`).replace(/^(https?:\/\/)[^/]*@/i, '$1'),
    url: request.url,
    writes: !settings.safe && !isSafe(method),
    limits: createLimits(settings.signal, 'deadline', settings.deadline),
    request,
    key: undefined,
  };
}

export function eventOf({ id, method, route, context }: Call, attempt: number): AttemptEvent {
  return { id: id(), method, route, context, attempt };
}

/** The headers of one of a call's requests. Credentials never leave the origin. */
export function headersOf({ settings }: Call, request: Outgoing, credentials?: HeaderChanges): HeaderMap {
  const accept = expectsJson(settings) ? 'application/json, application/problem+json' : '*/*';
  const defaults = { accept, 'content-type': request.body.type };
  return resolveHeaders(defaults, request.headers, request.leftOrigin ? undefined : credentials);
}
