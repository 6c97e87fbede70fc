import type { Outcome, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import type { Outgoing } from '../../http/request/request.js';
import { redactUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { isReplay } from '../../policy/classify.js';
import type { Diagnosis } from '../../policy/decide.js';
import type { Evidence } from '../../policy/outcome.js';
import type { Result } from '../call/hooks.js';
import { FIRST_USE, type Findings, type History, Ledger } from './ledger.js';

export interface Success {
  readonly data: unknown;
  readonly head: ResponseHead;
  /** The data is from `reconcile.check`. */
  readonly reconciled?: true;
}

/** A failed attempt, and what the policy made of it. */
export interface Verdict {
  readonly failure: Failure;
  /** The response, if one had begun. */
  readonly head: ResponseHead | undefined;
  readonly evidence: Evidence;
  readonly diagnosis: Diagnosis;
  /** The wait that the server asked for. */
  readonly askedMs: number | undefined;
  /** What was sent. The server may quote it, so it is masked in whatever is kept of the response. */
  readonly request: Outgoing;
  readonly credentials: HeaderChanges | undefined;
}

/** Where a call stands after its last attempt. It has a `success` or a `failure`, or both if a plugin threw after a success. */
export interface Report extends Findings {
  readonly attempts: number;
  /** The call's own method, whatever a redirect made of it. */
  readonly method?: string;
  readonly key: string | undefined;
  /** When the key may first have reached the server, in epoch milliseconds. */
  readonly keyFirstUsedAt?: number | undefined;
  /** The last attempt has a `success` if it succeeded, and a `verdict` if it failed. */
  readonly success?: Success | undefined;
  readonly verdict?: Verdict | undefined;
  /** The 303 that the write got, if any. */
  readonly seeOther?: ResponseHead | undefined;
  /** Why the call fails, which may have come after its last attempt: an abort, `auth`, a plugin. */
  readonly failure?: Failure | undefined;
  /** Why the next attempt was held back: `'expired'` for a key that is too old, or the guard's reason. */
  readonly held?: string | undefined;
  /** Set for an upload whose failure no later attempt can change. Its entry is parked with this reason. */
  readonly deadEnd?: 'rejected' | 'unconfirmed' | undefined;
}

/** The report of a call that failed before it was handed to `send`. Anything but a `Failure` is rethrown. */
export function reportUnsent(failure: unknown, history: History = FIRST_USE, key?: string): Report {
  if (!(failure instanceof Failure)) throw failure;
  return { ...new Ledger(history).findings, attempts: 0, key, failure };
}

const READ_HEADERS = Symbol('read headers');

/**
 * On Node, building a result's `headers` would cost a fifth of the call, so a getter does it. It is an own
 * member, which a spread keeps. All results share it, since a new getter for each costs a tenth of the call.
 */
const LAZY_HEADERS: PropertyDescriptor & ThisType<{ [READ_HEADERS]: () => Headers }> = {
  get() {
    return this[READ_HEADERS]();
  },
  set(given: Headers) {
    this[READ_HEADERS] = () => given;
  },
  enumerable: true,
  configurable: true,
};

/** The reports of results that may announce a job, for `poll`: a 202, or the target of a write's 303. */
export const JOB_REPORTS = /* @__PURE__ */ new WeakMap<Result, Report>();

/** For a report that has no failure, and so has a `success`. */
export function resultOf(report: Report): Result {
  const { success, attempts, key, seeOther } = report;
  const { data, head, reconciled } = success as Success;
  const { status, url, header } = head;
  const facts = { data, status, url, attempts, idempotencyKey: key, replayed: isReplay(header) };
  const result = withLazyHeaders(reconciled ? { ...facts, reconciled } : facts, head);
  if (status === 202 || seeOther) JOB_REPORTS.set(result, report);
  return result;
}

export function withLazyHeaders<T extends object>(
  target: T,
  head: ResponseHead | undefined,
): T & { headers: Headers } {
  Object.defineProperty(target, READ_HEADERS, {
    value: () => head?.headers ?? new Headers(),
    writable: true,
  });
  return Object.defineProperty(target, 'headers', LAZY_HEADERS) as T & { headers: Headers };
}

const OUTCOME_WORDS: Record<Outcome, string> = {
  'not-applied': 'was not applied',
  applied: 'was applied',
  unknown: 'may have been applied: its outcome is unknown',
};

export const KEY_EXPIRED =
  'was held back: its key is past idempotency.retention, so the server might run it again';

/** What an error says about its call. */
interface Target {
  readonly method: string;
  readonly url: URL;
  readonly writes: boolean;
}

/** How a call ends for its caller. */
export type Settlement = { result: Result } | { error: RequestError; failure: Failure; report: Report };

export function settlementOf(call: Target, report: Report): Settlement {
  const { failure } = report;
  return failure ? { error: errorOf(call, report, failure), failure, report } : { result: resultOf(report) };
}

/** The error that the caller would get if the call ended now, with this failure. */
export function errorOf(
  call: Target,
  { attempts, outcome, key }: Pick<Report, 'attempts' | 'outcome' | 'key'>,
  failure: Failure,
): RequestError {
  const { method } = call;
  const url = redactUrl(call.url);
  const sentences = [`${method} ${url} ${failure.message}.`];
  if (attempts > 1) sentences.push(`That was attempt ${attempts}.`);
  if (call.writes) sentences.push(`The write ${OUTCOME_WORDS[outcome]}.`);
  const facts = { method, url, attempts, outcome, idempotencyKey: key };
  return new failure.type(sentences.join(' '), { ...facts, ...failure.members });
}
