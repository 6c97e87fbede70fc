import { ProblemError } from '../errors/errors.js';
import type { Failure } from '../errors/failure.js';
import { isBusy, isReplay, isTransient, readRetryHint } from '../policy/classify.js';
import type { Diagnosis } from '../policy/decide.js';
import { effectOf, foldOutcome } from '../policy/outcome.js';
import { quietly } from '../quietly.js';
import { parseUrl } from '../request/url.js';
import { expectsJson } from '../settings.js';
import { inBrowser } from '../transport/resends.js';
import { type Call, toError } from './call.js';
import { mediaTypeOf } from './decode.js';

// Where the policy meets a call: these feed it what was seen, and ask the caller's own rules.

/** Folds a failed attempt into the call's outcome, and says what the failure calls for. */
export function judge(call: Call, failure: Failure): Diagnosis {
  const replayed = !!failure.head && isReplay(failure.head.header);
  const running = !replayed && isRunning(call, failure);
  if (call.writes && failure.sent) recordEffect(call, failure, replayed, running);
  return diagnose(call, failure, replayed, running);
}

function isRunning(call: Call, failure: Failure): boolean {
  const status = failure.head?.status ?? 0;
  if (!call.key || call.seeOther || status < 400) return false;
  const { inProgress } = call.settings.idempotency;
  const told =
    failure.type === ProblemError
      ? quietly(() => inProgress?.(toError(call, failure) as ProblemError))
      : undefined;
  return typeof told === 'boolean' ? told : isBusy(status);
}

function recordEffect(call: Call, failure: Failure, replayed: boolean, running: boolean): void {
  const { head } = failure;
  const html = failure.html ?? (expectsJson(call.settings) && !!head && mediaTypeOf(head).includes('html'));
  if (call.seeOther) {
    call.outcome = foldOutcome(call.seeOther.outcome, html ? 'doubt' : 'applied');
    return;
  }
  // A portal's page, or an answer from the far end of a redirect, does not speak for this request.
  const status = !head || head.redirected || (html && head.status < 400) ? 0 : head.status;
  // A rate limiter answers before the key is looked up, and may have refused only the browser's copy.
  const maybeCopy = status === 429 && !replayed && !!call.key && inBrowser();
  const effect = maybeCopy ? 'doubt' : effectOf({ sent: true, status, replayed, running });
  call.outcome = foldOutcome(call.outcome, effect);
  call.lost ||= effect !== 'none' && !running;
}

function diagnose(call: Call, failure: Failure, replayed: boolean, running: boolean): Diagnosis {
  const head = failure.type === ProblemError ? failure.head : undefined;
  if (head && replayed) return 'permanent';
  const ownOrigin = head && parseUrl(head.url)?.origin === call.url.origin;
  // After a redirect that the runtime followed, the write may have run before the 401.
  if (head?.status === 401 && ownOrigin && call.grant && !call.renewal && !(call.writes && head.redirected)) {
    return 'unauthorized';
  }
  // An abort, the deadline, a refused redirect and a failure before sending are nobody's to overrule.
  const transient = failure.transient ?? (head && isTransient(head.status, head.header, Date.now()));
  if (!transient && (!head || head.status < 400)) return 'permanent';

  const told = quietly(() => call.settings.retry.when?.(toError(call, failure)));
  if (told === false) return 'permanent';
  if (running && head && (told === true || readRetryHint(head.header) !== false)) return 'running';
  return told === true || transient ? 'transient' : 'permanent';
}
