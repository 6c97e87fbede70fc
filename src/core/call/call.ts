import type { ProblemError } from '../../base/errors.js';
import type { Limits } from '../../base/limits.js';
import { type HeaderChanges, type HeaderMap, resolveHeaders } from '../../http/request/headers.js';
import type { Outgoing } from '../../http/request/request.js';
import { expectsJson } from '../options/call-options.js';
import type { ResolvedOptions } from '../options/settings.js';
import type { AttemptEvent, Context } from './hooks.js';

export interface Settings extends ResolvedOptions {}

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

export function eventOf({ id, method, route, context }: Call, attempt: number): AttemptEvent {
  return { id: id(), method, route, context, attempt };
}

/** The headers of one of a call's requests. Credentials never leave the origin. */
export function headersOf({ settings }: Call, request: Outgoing, credentials?: HeaderChanges): HeaderMap {
  const accept = expectsJson(settings) ? 'application/json, application/problem+json' : '*/*';
  const defaults = { accept, 'content-type': request.body.type };
  return resolveHeaders(defaults, request.headers, request.leftOrigin ? undefined : credentials);
}
