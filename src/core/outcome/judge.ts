import { ProblemError } from '../../base/errors.js';
import type { Failure } from '../../base/failure.js';
import { parseUrl } from '../../http/request/url.js';
import { mediaTypeOf } from '../../http/response/decode.js';
import { bunMayResend, inBrowser } from '../../http/runtime.js';
import type { ResponseHead } from '../../http/transport.js';
import { isBusy, isReplay, isTransient, readRetryHint } from '../../policy/classify.js';
import type { Diagnosis } from '../../policy/decide.js';
import { type KeyAge, mayBeForgotten } from '../../policy/key-age.js';
import { isIdempotent } from '../../policy/methods.js';
import type { Evidence } from '../../policy/outcome.js';
import type { Call } from '../call/call.js';
import { expectsJson } from '../options/call-options.js';

// Turns a failed attempt into evidence for the ledger and a diagnosis for the pacer, with the help of the
// caller's own rules: `retry.when`, `refreshWhen` and `idempotency.inProgress`.

export interface FailedAttempt {
  readonly call: Call;
  /** The answer, if one had begun. */
  readonly head: ResponseHead | undefined;
  readonly failure: Failure;
  /** A 303 has answered the write, in this attempt or an earlier one. */
  readonly seeOther: boolean;
  /** An earlier attempt may have reached the server and gone unanswered. */
  readonly lost: boolean;
  readonly keyAge: KeyAge | undefined;
  /** The attempt before this one also got a failing answer whose body was cut short. */
  readonly cutBefore: boolean;
  /** Asks one of the caller's rules about the failure. Anything but a boolean is no answer. */
  ask(option: string, rule: ((error: never) => unknown) | undefined): boolean | undefined;
}

export function evidenceOf({ call, head, failure, seeOther, lost, keyAge, ask }: FailedAttempt): Evidence {
  const { method, key, settings } = call;
  const status = failure.judgedAs ?? head?.status ?? 0;
  const isProblem = failure.type === ProblemError;
  const refused = (status >= 400 && status < 500) || (isProblem && status >= 200 && status < 300);
  const replayed = !!head && isReplay(head.header);

  const mayBeBusy = !!key && !seeOther && !replayed && (refused || status >= 500);
  const inProgress = mayBeBusy && isProblem ? ask('idempotency.inProgress', key.inProgress) : undefined;
  const busy = mayBeBusy && (inProgress ?? isBusy(status));
  return {
    method,
    keyed: !!key,
    status,
    refused,
    unauthorized: status === 401 || (refused && isProblem && !!ask('refreshWhen', settings.refreshWhen)),
    temporary: refused && !!head && isTransient(status, head.header, Date.now()),
    replayed,
    keyForgotten: lost && !!keyAge && mayBeForgotten(keyAge, Date.now()),
    busy,
    // A 409 to a PUT or DELETE is usually an ordinary conflict, unless an earlier attempt went unanswered.
    running: busy && (inProgress || lost || !isIdempotent(method)),
    seeOther,
    redirected: !!head?.redirected,
    unproven: !!head && !failure.parsed && (!!settings.isRefusal || isPortalPage(call, head, failure)),
    maybeCopy: inBrowser() || bunMayResend(method),
  };
}

function isPortalPage({ settings }: Call, head: ResponseHead, failure: Failure): boolean {
  return failure.html ?? (expectsJson(settings) && mediaTypeOf(head).includes('html'));
}

/** Says what the failure calls for. `mayRenew` means that the call has credentials that it has not renewed yet. */
export function diagnose(attempt: FailedAttempt, evidence: Evidence, mayRenew: boolean): Diagnosis {
  const { call, head, failure, ask } = attempt;
  const { status, refused, replayed, running } = evidence;
  const problem = failure.type === ProblemError ? head : undefined;
  const wantsBody = refused && wantsWholeBody(attempt);
  if (problem && replayed && !wantsBody) return 'permanent';
  if (problem && evidence.unauthorized && mayRenew && isFromApi(call, problem)) return 'unauthorized';
  const transient =
    failure.transient ?? (problem && (wantsBody || isTransient(status, problem.header, Date.now())));
  // `retry.when` is not asked about an abort, the deadline, a refused redirect or a failure before sending.
  if (!transient && !(problem && (refused || status >= 500))) return 'permanent';

  const retryWhen = ask('retry.when', call.settings.retry.when);
  if (retryWhen === false) return 'permanent';
  if (problem && running && (retryWhen || readRetryHint(problem.header) !== false)) return 'running';
  if (!retryWhen && !transient) return 'permanent';
  const isRateLimit = status === 429 || (refused && failure.members.retryAfter !== undefined);
  return problem && isRateLimit ? 'limited' : 'transient';
}

/** A refusal that was cut short has lost its type and field errors, so a repeatable request goes once more. */
function wantsWholeBody({ call, failure, cutBefore }: FailedAttempt): boolean {
  return !!failure.cutShort && !cutBefore && (!call.writes || !!call.key || isIdempotent(call.method));
}

function isFromApi(call: Call, { url, redirected }: ResponseHead): boolean {
  // After a redirect that the runtime followed, the write may have run before the 401.
  return !(call.writes && redirected) && parseUrl(url)?.origin === call.url.origin;
}
