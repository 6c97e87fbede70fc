import { Failure } from '../../base/failure.js';
import { attempt } from '../attempt/attempt.js';
import { FIRST_USE, type History, Ledger } from '../outcome/ledger.js';
import type { Report } from '../outcome/report.js';
import type { Call, Work } from './call.js';
import type { Guard } from './guard.js';
import { recordSuccess, retryOrEnd } from './retry.js';
import { type CallState, reportOf } from './state.js';

export interface SendOptions {
  /** What is known from earlier uses of the call's key. */
  readonly history?: History;
  /** How many attempts the call made before it took a new key or was checked. */
  readonly attempts?: number;
  /** May hold an attempt back. A call with a guard waits in the outbox, and not in the rate-limit queue. */
  readonly guard?: Guard;
}

/**
 * The engine, and the only way to send. It makes attempts until one succeeds or the policy says to stop.
 * @throws TypeError if the transport rejects the first request as malformed. All else is in the report.
 */
export async function send(call: Call, options: SendOptions = {}): Promise<Report> {
  const { parts } = call.settings;
  const { history = FIRST_USE, attempts = 0, guard } = options;
  const state: CallState = {
    call,
    ledger: new Ledger(history),
    guard,
    admission: guard ? undefined : parts.admit?.(call),
    authenticator: parts.authenticate(call),
    request: call.request,
    attempts,
    keyFirstUsedAt: call.key?.firstUsedAt,
    retries: 0,
  };
  try {
    await state.admission?.waitForFirstTurn();
    const first = await step(state);
    // Most calls end here, and do not pay for setting up the loop.
    return first === 'again' ? await parts.repeat(() => step(state)) : first;
  } catch (failure) {
    // An abort or the deadline ended a wait between attempts.
    if (failure instanceof Failure) return reportOf(state, { failure });
    throw failure;
  } finally {
    state.admission?.release();
    state.authenticator?.release();
  }
}

/** One attempt, and the wait for the next if there is to be one. */
function step(state: CallState): Promise<Report | 'again'> {
  const call = { ...state.call, request: state.request };
  const work: Work = (changed) => attempt(state, changed);
  const attempting = call.settings.parts.aroundAttempt?.(call, work, state.attempts + 1) ?? work(call);
  return attempting.then((report) => {
    const { success, failure, verdict } = report;
    if (success) recordSuccess(state);
    // A failure outside the request, as in `auth` or a plugin, is never retried.
    return verdict && failure === verdict.failure ? retryOrEnd(state, report, verdict) : report;
  });
}
