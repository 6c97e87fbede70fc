import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { checkLimits, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { changesKey } from '../../http/request/request.js';
import { type Call, eventOf } from '../call/call.js';
import { type CallState, keyTimeLeftOf, reportOf } from '../call/state.js';
import { judge } from '../outcome/judge.js';
import { errorOf, KEY_EXPIRED, type Report } from '../outcome/report.js';
import { type Transfer, transfer } from './transfer.js';

/**
 * Makes one attempt, and records it. `call` has this attempt's request and limits, which plugins may have changed.
 * @throws TypeError if the transport rejects the first request as malformed.
 */
export async function attempt(state: CallState, call: Call): Promise<Report> {
  const { admission, guard, ledger } = state;
  try {
    checkLimits(call.limits);
    await authenticate(state, call);
    await admission?.takeSlot(call);

    const { attempts, verdict: after, credentials } = state;
    const held =
      guard && (await within(call.limits, guard({ attempt: attempts + 1, delayMs: 0, after, credentials })));
    if (held) return reportOf(state, { held, failure: new Failure(RequestError, `was held back (${held})`) });
    // The key's age is checked last, since the machine may have slept during any wait above.
    if (keyTimeLeftOf(state) <= 0)
      return reportOf(state, { held: 'expired', failure: new Failure(RequestError, KEY_EXPIRED) });

    // Only a key needs the clock, and Next.js refuses to prerender a page that reads it.
    if (call.key) state.keyFirstUsedAt ??= Date.now();
    state.attempts++;
    quietly(() => call.settings.onAttempt?.(eventOf(call, state.attempts)));
    const { outcome, lost } = ledger.findings;
    const seen = await transfer(call, {
      credentials,
      writes: call.writes && !state.seeOther,
      mayBeApplied: lost || outcome === 'applied',
      toError: (failure) => errorOf(call, reportOf(state), failure),
    });
    return record(state, call, seen);
  } catch (failure) {
    if (failure instanceof Failure) return reportOf(state, { failure });
    throw failure;
  } finally {
    admission?.freeSlot();
  }
}

/** Gets the credentials for the next attempt. They are renewed if the server rejected the last ones. */
export async function authenticate(state: CallState, call: Call): Promise<void> {
  if (!state.authenticator || call.request.leftOrigin) return;
  state.credentials = await state.authenticator.credentials(call, state.renewal === 'due');
  state.renewal &&= 'done';
  if (changesKey(call.request, state.credentials))
    throw new Failure(RequestError, 'was not sent: auth changed its key');
}

function record(state: CallState, call: Call, { end, head, sent, seeOther }: Transfer): Report {
  state.seeOther ??= seeOther?.head;
  state.request = seeOther?.target ?? state.request;
  if (!(end instanceof Failure)) {
    state.verdict = undefined;
    if (call.writes) state.ledger.recordSuccess(end.head.status);
    return reportOf(state, { success: end });
  }

  // A transport's TypeError is the caller's mistake, and is thrown as it is. But once any request has been
  // sent, the caller needs an error with an outcome.
  const { cause } = end.members;
  if (end.type === RequestError && cause instanceof TypeError && state.attempts === 1 && !sent) throw cause;

  const { verdict, failure } = judge(state, call, { failure: end, head, sent });
  state.verdict = verdict;
  if (verdict.diagnosis === 'unauthorized') state.renewal = 'due';
  if (verdict.evidence.status === 429 && !state.admission && !state.guard)
    end.message += '. To queue calls behind a rate limit, add withRateLimits to use';
  return reportOf(state, { failure });
}
