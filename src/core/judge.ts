import { ProblemError } from '../base/errors.js';
import type { Failure } from '../base/failure.js';
import { quietly } from '../base/quietly.js';
import { parseUrl } from '../http/request/url.js';
import { mediaTypeOf } from '../http/response/decode.js';
import { inBrowser } from '../http/runtime.js';
import type { ResponseHead } from '../http/transport.js';
import { isBusy, isReplay, isTransient, readRetryHint } from '../policy/classify.js';
import type { Diagnosis } from '../policy/decide.js';
import { type Evidence, effectOf, foldOutcome } from '../policy/outcome.js';
import { type Call, toError } from './call.js';
import { expectsJson } from './settings.js';

// Where the policy meets a call: these feed it what was seen, and ask the caller's own rules.

/** Folds a failed attempt into the call's outcome, and says what the failure calls for. */
export function judge(call: Call, failure: Failure): Diagnosis {
  const evidence = evidenceOf(call, failure);
  if (call.writes && failure.sent) recordEffect(call, evidence);
  return diagnose(call, failure, evidence);
}

function evidenceOf(call: Call, failure: Failure): Evidence {
  const { head } = failure;
  const status = head?.status ?? 0;
  const replayed = !!head && isReplay(head.header);
  const keyed = !!call.key && !call.seeOther;
  return {
    status,
    replayed,
    running: keyed && status >= 400 && !replayed && isRunning(call, failure, status),
    redirected: !!head?.redirected,
    html: failure.html ?? (!!head && expectsJson(call.settings) && mediaTypeOf(head).includes('html')),
    maybeCopy: keyed && inBrowser(),
  };
}

function isRunning(call: Call, failure: Failure, status: number): boolean {
  const { inProgress } = call.settings.idempotency;
  const told =
    failure.type === ProblemError
      ? quietly(() => inProgress?.(toError(call, failure) as ProblemError))
      : undefined;
  return typeof told === 'boolean' ? told : isBusy(status);
}

function recordEffect(call: Call, evidence: Evidence): void {
  // After a 303 it is the 303 that speaks for the write, and not the fetch of its result.
  const effect = effectOf(call.seeOther ? { ...evidence, status: 303, redirected: false } : evidence);
  call.outcome = foldOutcome((call.seeOther ?? call).outcome, effect);
  if (evidence.status) call.copyRefused = evidence.maybeCopy && evidence.status === 401 && !evidence.replayed;
  call.lost ||= effect !== 'none' && !evidence.running;
}

function diagnose(call: Call, failure: Failure, { status, replayed, running }: Evidence): Diagnosis {
  const problem = failure.type === ProblemError ? failure.head : undefined;
  if (problem && replayed) return 'permanent';
  if (problem && status === 401 && mayRenew(call, problem)) return 'unauthorized';
  // An abort, the deadline, a refused redirect and a failure before sending are nobody's to overrule.
  const transient = failure.transient ?? (problem && isTransient(status, problem.header, Date.now()));
  if (!transient && (!problem || status < 400)) return 'permanent';

  const told = quietly(() => call.settings.retry.when?.(toError(call, failure)));
  if (told === false) return 'permanent';
  if (problem && running && (told === true || readRetryHint(problem.header) !== false)) return 'running';
  return told === true || transient ? 'transient' : 'permanent';
}

function mayRenew(call: Call, { url, redirected }: ResponseHead): boolean {
  // After a redirect that the runtime followed, the write may have run before the 401.
  if (call.writes && redirected) return false;
  return !!call.grant && !call.renewal && parseUrl(url)?.origin === call.url.origin;
}
