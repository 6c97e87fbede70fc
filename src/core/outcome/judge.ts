import { ProblemError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { parseUrl } from '../../http/request/url.js';
import { mediaTypeOf } from '../../http/response/decode.js';
import { bunMayResend, inBrowser, isControlFlow } from '../../http/runtime.js';
import type { ResponseHead } from '../../http/transport.js';
import { isBusy, isReplay, isTransient, readRetryHint } from '../../policy/classify.js';
import type { Diagnosis } from '../../policy/decide.js';
import { mayBeForgotten } from '../../policy/key-age.js';
import type { Evidence } from '../../policy/outcome.js';
import { askAtOnce } from '../attempt/ask.js';
import type { Call } from '../call/call.js';
import { type CallState, keyAgeOf, reportOf } from '../call/state.js';
import { expectsJson } from '../options/call-options.js';
import { errorOf, type Verdict } from './report.js';

export interface FailedAttempt {
  readonly failure: Failure;
  /** The response, if one had begun. */
  readonly head: ResponseHead | undefined;
  /** The request may have reached the server. */
  readonly sent: boolean;
}

/** Asks `retry.when`, `refreshWhen` or `idempotency.inProgress`. Only a boolean counts. */
type AskRule = (option: string, rule: ((error: never) => unknown) | undefined) => boolean | undefined;

/**
 * Enters what a failed attempt shows in the ledger, and diagnoses it for the retry policy. `failure` is the
 * attempt's own, unless one of the caller's rules returned a promise.
 */
export function judge(
  state: CallState,
  call: Call,
  failed: FailedAttempt,
): { verdict: Verdict; failure: Failure } {
  const { failure, head } = failed;
  let ruleFailure: Failure | undefined;
  const ask: AskRule = (option, rule) => {
    try {
      const told = askAtOnce(option, () => rule?.(errorOf(call, reportOf(state), failure) as never));
      return typeof told === 'boolean' ? told : undefined;
    } catch (thrown) {
      // A rule that throws is treated as one that returned nothing.
      if (thrown instanceof Failure) ruleFailure = thrown;
      return undefined;
    }
  };

  const evidence = evidenceOf(state, failed, ask);
  // The ledger comes first, so that `retry.when` sees this attempt's outcome.
  if (call.writes && failed.sent) state.ledger.record(evidence);
  const diagnosis = isControlFlow(failure.members.cause)
    ? 'permanent'
    : diagnose(state, failed, evidence, ask);
  const askedMs = failure.members.retryAfter as number | undefined;
  const { credentials } = state;
  const verdict = { failure, head, evidence, diagnosis, askedMs, request: call.request, credentials };
  return { verdict, failure: ruleFailure ?? failure };
}

function evidenceOf(state: CallState, { failure, head }: FailedAttempt, ask: AskRule): Evidence {
  const { call } = state;
  const seeOther = !!state.seeOther;
  const { method, key, settings } = call;
  const { lost } = state.ledger.findings;
  const keyAge = keyAgeOf(state);
  const status = failure.judgedAs ?? head?.status ?? 0;
  const isProblem = failure.type === ProblemError;
  const rejected = (status >= 400 && status < 500) || (isProblem && status >= 200 && status < 300);
  const replayed = !!head && isReplay(head.header);

  const mayBeBusy = !!key && !seeOther && !replayed && (rejected || status >= 500);
  const inProgress = mayBeBusy && isProblem ? ask('idempotency.inProgress', key.inProgress) : undefined;
  const busy = mayBeBusy && (inProgress ?? isBusy(status));
  return {
    method,
    keyed: !!key,
    status,
    rejected,
    unauthorized: status === 401 || (rejected && isProblem && !!ask('refreshWhen', settings.refreshWhen)),
    temporary: rejected && !!head && isTransient(status, head.header, Date.now()),
    replayed,
    keyForgotten: lost && !!keyAge && mayBeForgotten(keyAge, Date.now()),
    busy,
    // A 409 to a PUT or DELETE is usually an ordinary conflict, unless an earlier attempt got no response.
    running: busy && (inProgress || lost || !call.idempotent),
    seeOther,
    redirected: !!head?.redirected,
    unproven: !!head && !failure.parsed && (!!settings.isRefusal || isPortalPage(call, head, failure)),
    maybeCopy: inBrowser() || bunMayResend(method),
  };
}

function isPortalPage({ settings }: Call, head: ResponseHead, failure: Failure): boolean {
  return failure.html ?? (expectsJson(settings) && mediaTypeOf(head).includes('html'));
}

function diagnose(
  state: CallState,
  { failure, head }: FailedAttempt,
  evidence: Evidence,
  ask: AskRule,
): Diagnosis {
  const { call } = state;
  const { status, rejected, replayed, running } = evidence;
  const problem = failure.type === ProblemError ? head : undefined;
  const wantsBody = rejected && wantsWholeBody(state, failure);
  if (problem && replayed && !wantsBody) return 'permanent';
  const mayRenew = !!state.credentials && !state.renewal;
  if (problem && evidence.unauthorized && mayRenew && isFromApi(call, problem)) return 'unauthorized';
  const transient =
    failure.transient ?? (problem && (wantsBody || isTransient(status, problem.header, Date.now())));
  // `retry.when` is not asked about an abort, the deadline, a redirect or a failure before sending.
  const isErrorStatus = rejected || status >= 500 || status === 304;
  if (!transient && !(problem && isErrorStatus)) return 'permanent';

  const retryWhen = ask('retry.when', call.settings.retry.when);
  if (retryWhen === false) return 'permanent';
  if (problem && running && (retryWhen || readRetryHint(problem.header) !== false)) return 'running';
  if (!retryWhen && !transient) return 'permanent';
  const isRateLimit = status === 429 || (rejected && failure.members.retryAfter !== undefined);
  return problem && isRateLimit ? 'limited' : 'transient';
}

/** A truncated 4xx has lost its type and field errors, so a request that is safe to repeat is sent once more. */
function wantsWholeBody({ call, verdict: previous }: CallState, failure: Failure): boolean {
  return (
    !!failure.truncated && !previous?.failure.truncated && (!call.writes || !!call.key || call.idempotent)
  );
}

function isFromApi(call: Call, { url, redirected }: ResponseHead): boolean {
  // After a redirect that the runtime followed, the write may have run before the 401.
  return !(call.writes && redirected) && parseUrl(url)?.origin === call.url.origin;
}
