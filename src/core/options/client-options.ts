import * as is from '../../base/checks.js';
import type { ProblemError, RequestError } from '../../base/errors.js';
import { isObject, type JsonObject, membersOf } from '../../base/json.js';
import type { Signal } from '../../base/limits.js';
import { defaultsOf, type OptionTable, type Resolved, rulesOf } from '../../base/option-table.js';
import type { Members } from '../../base/types.js';
import { type HeaderChanges, type HeadersInput, mergeHeaders } from '../../http/request/headers.js';
import type { Query } from '../../http/request/query.js';
import { holdBaseUrl, parseUrl } from '../../http/request/url.js';
import type { Transport } from '../../http/transport.js';
import type { RetryPolicy } from '../../policy/decide.js';
import type { AttemptEvent, Plugin, RetryEvent, SettledEvent } from '../call/hooks.js';
import type { Part } from './part.js';

export interface RetryOptions {
  /** How many retries may follow the first attempt. @default 3 */
  limit?: number | undefined;
  /** The longest wait before the first retry, in milliseconds. It doubles with each attempt. @default 250 */
  baseDelay?: number | undefined;
  /** The longest backoff, in milliseconds. The server may ask for longer. @default 10_000 */
  maxDelay?: number | undefined;
  /** `false` keeps retrying against an origin where retries keep failing. @default true */
  budget?: boolean | undefined;
  /** Also retries a write with no key, for as long as it is known not to have been applied. @default false */
  notApplied?: boolean | undefined;
  /** Returns whether an error is transient, or `undefined` for the default. It never allows an unsafe retry. */
  when?: ((error: RequestError) => boolean | undefined) | undefined;
}

const RETRY_OPTIONS: OptionTable<RetryOptions, RetryPolicy> = {
  limit: { rule: is.count, default: 3 },
  baseDelay: { rule: is.amount, default: 250 },
  maxDelay: { rule: is.amount, default: 10_000 },
  budget: { rule: is.flag, default: true },
  notApplied: { rule: is.flag },
  when: { rule: is.syncCallback },
};

/** The options that the core reads, on a client or a single call. */
export interface CoreOptions {
  /** The parts that a lite client has, in any order. They add to the client's. `surefetch` has them all. */
  use?: readonly Part[] | undefined;
  /** Its path and query are kept on every call, and a call to another origin is a TypeError. */
  baseUrl?: string | URL | undefined;
  headers?: HeadersInput | undefined;
  /** On a client it gives defaults, which a call's `query` or path replaces by name. `undefined` removes one. */
  query?: Query | undefined;
  /** The user or tenant for whom calls are made. Intents, outbox entries and rate limits are kept apart by it. */
  scope?: string | undefined;
  /** Your own data, for plugins, `auth` and observers. A call's is merged over the client's. It is never sent. */
  context?: Members<unknown> | undefined;
  /** A call's run inside the client's. The first is outermost. Lite needs `withPlugins`. */
  plugins?: readonly Plugin[] | undefined;
  /** The time limit for one attempt, with its body. @default 30_000, plus a second for each 10 kB that is sent */
  timeout?: number | undefined;
  /** The time limit for the whole call, with all its waits. @default 120_000, plus the same time for the body */
  deadline?: number | undefined;
  /** `false` turns retries off. */
  retry?: false | RetryOptions | undefined;
  /** How `query` and `form` write an array. Objects in an array always get indices. @default 'repeat' */
  arrayFormat?: 'repeat' | 'brackets' | 'indices' | 'comma' | undefined;
  /** The largest response body that is read into memory, after decompression. @default 128 MiB */
  maxResponseBytes?: number | undefined;
  /** @default JSON.parse */
  parseJson?: ((text: string) => unknown) | undefined;
  /** @default JSON.stringify */
  stringifyJson?: ((value: unknown) => string | undefined) | undefined;
  /** Sends every request, in place of the global `fetch`. It must not retry. */
  fetch?: ((request: Request, init: RequestInit) => Promise<Response>) | undefined;
  /** Sends every request, in place of `fetch`. */
  transport?: Transport | undefined;
  /** Maps an API's own error envelope to Problem Details members. Annotate `body` with its shape. */
  toProblem?(body: unknown): object | undefined;
  /**
   * Whether a 2xx is really an error. It then counts as a 4xx, or as the status that this returns:
   * 500 for an error after which the write may have been applied, 429 for a rate limit. Annotate `data` with its shape.
   */
  isRefusal?(data: unknown): boolean | number | undefined;
  /** Which errors, besides a 401, mean that the credentials have expired. They are handled like a 401. */
  refreshWhen?: ((problem: ProblemError) => boolean | undefined) | undefined;
  /**
   * `'follow'` trusts any target with the request's headers and body, as `fetch` does.
   * `'manual'` resolves to a read's 3xx, or a write's 303.
   */
  redirect?: 'follow' | 'manual' | undefined;
  /** Either the client's signal or the call's aborts the call. */
  signal?: AbortSignal | null | undefined;
  /** Observers. One that throws changes nothing. */
  onAttempt?: ((event: AttemptEvent) => void) | undefined;
  onRetry?: ((event: RetryEvent) => void) | undefined;
  onSettled?: ((event: SettledEvent) => void) | undefined;
}

export interface CoreDefaults {
  headers: HeaderChanges;
  context: JsonObject;
  use: readonly Part[];
  timeout: number;
  deadline: number;
  retry: Resolved<RetryOptions, RetryPolicy>;
  maxResponseBytes: number;
  parseJson: (text: string) => unknown;
  stringifyJson: (value: unknown) => string | undefined;
  /** All that were given, from the client's to the call's. */
  signal: readonly Signal[];
}

export const USE: is.Rule = [
  "an array of parts from 'surefetch/lite'",
  (value) => Array.isArray(value) && value.every((part) => membersOf(part).provides),
];

// The table for `plugins` comes with its part.
export const CORE_OPTIONS: OptionTable<Omit<CoreOptions, 'plugins'>, CoreDefaults> = {
  use: { rule: USE, default: [] },
  // A relative one is accepted here, so that a module shared by a page and its server loads in both.
  baseUrl: {
    rule: ['an http or https URL', (value) => is.url[1](value) && !!parseUrl(`${value}`, 'http://page')],
    merge: (_, given) => holdBaseUrl(given),
  },
  headers: { rule: is.anything, default: {}, merge: (outer, given) => mergeHeaders(outer, given, 'headers') },
  query: { rule: is.object },
  scope: { rule: is.text },
  context: { rule: is.object, default: {}, merge: (outer, given) => ({ ...outer, ...given }) },
  timeout: { rule: is.positive, default: 30_000 },
  deadline: { rule: is.positive, default: 120_000 },
  retry: {
    rule: ['false or an object', (value) => value === false || isObject(value)],
    default: defaultsOf(RETRY_OPTIONS),
    merge: (outer, given) =>
      Object.assign({}, outer, is.checkAll('retry.', given || { limit: 0 }, rulesOf(RETRY_OPTIONS))),
  },
  arrayFormat: { rule: is.oneOf('repeat', 'brackets', 'indices', 'comma') },
  maxResponseBytes: { rule: is.amount, default: 128 * 2 ** 20 },
  parseJson: { rule: is.syncCallback, default: JSON.parse },
  stringifyJson: { rule: is.syncCallback, default: JSON.stringify },
  fetch: { rule: is.callback },
  transport: { rule: is.syncCallback },
  toProblem: { rule: is.syncCallback },
  isRefusal: { rule: is.syncCallback },
  refreshWhen: { rule: is.syncCallback },
  redirect: { rule: is.oneOf('follow', 'manual') },
  signal: {
    rule: ['an AbortSignal', (value) => value === null || !!membersOf(value).addEventListener],
    default: [],
    merge: (outer, given) => (given ? [...outer, given] : outer),
  },
  onAttempt: { rule: is.callback },
  onRetry: { rule: is.callback },
  onSettled: { rule: is.callback },
};
