import pRetry from 'p-retry';
import { Failure } from '../base/failure.js';
import { sleep, within } from '../base/limits.js';
import { ignore, quietly } from '../base/quietly.js';
import { authorize } from '../features/auth/auth.js';
import { releaseGrant } from '../features/auth/tokens.js';
import { isStream } from '../http/request/body.js';
import { chargeBudget, hasBudget, refillBudget } from '../policy/budget.js';
import { decideRetry, type Situation } from '../policy/decide.js';
import { isIdempotent } from '../policy/methods.js';
import { attempt } from './attempt.js';
import { type Answer, type Call, eventOf, toError } from './call.js';
import { judge } from './judge.js';

/** Makes attempts until one succeeds or the policy says to stop. */
export async function attemptUntilDone(call: Call): Promise<Answer> {
  try {
    // p-retry only turns the loop. It cannot take a computed delay, so the wait is in `shouldRetry`. It
    // gets no signal, or it would reject a write that had succeeded. And it is never thrown a network
    // TypeError, which it would judge by its wording. Its defaults are spelt out because filling them in
    // costs it a sixth of a whole call's CPU.
    const answer = await pRetry(() => attempt(call), {
      retries: Infinity,
      minTimeout: 0,
      maxTimeout: 0,
      factor: 1,
      randomize: false,
      maxRetryTime: Infinity,
      onFailedAttempt: ignore,
      shouldConsumeRetry: () => true,
      shouldRetry: ({ error }) => error instanceof Failure && prepareRetry(call, error),
    });
    if (call.writes) call.outcome = 'applied';
    refillBudget(call.settings.budget, call.url.origin);
    return answer;
  } finally {
    releaseGrant(call.grant);
  }
}

/** Takes a failed attempt into account and, if there is to be another, waits until it is due. */
async function prepareRetry(call: Call, failure: Failure): Promise<boolean> {
  const { settings } = call;
  const diagnosis = judge(call, failure);
  call.diagnosis = diagnosis;
  if (call.cost === 'budget' && diagnosis === 'transient') chargeBudget(settings.budget, call.url.origin);
  if (diagnosis === 'unauthorized') call.renewal = 'due';
  if (isStream(call.request.body.payload)) {
    // It cannot go again, but the next call should not meet the same 401. This one reports its own failure.
    if (call.renewal === 'due') await authorize(call).catch(ignore);
    return false;
  }

  const retry = decideRetry({ diagnosis, ...situationOf(call, failure) }, settings.retry, Math.random());
  if (!retry || retry.delayMs >= (call.maxWaitMs ?? Infinity)) return false;
  call.cost = retry.cost;
  if (retry.cost !== 'free') call.retries++;
  quietly(() =>
    settings.onRetry?.({ ...eventOf(call), delay: retry.delayMs, error: toError(call, failure) }),
  );
  await sleep(call.limits, retry.delayMs);
  if (call.beforeRetry) await within(call.limits, call.beforeRetry());
  return true;
}

function situationOf(call: Call, failure: Failure): Omit<Situation, 'diagnosis'> {
  return {
    repeatable: !call.writes || !!call.key || isIdempotent(call.request.method),
    lost: !!call.lost,
    attempts: call.attempts,
    retries: call.retries,
    hasBudget: hasBudget(call.settings.budget, call.url.origin),
    askedMs: failure.members.retryAfter as number | undefined,
    timeLeftMs: Math.min(call.limits.endsAt - performance.now(), (call.sendBy?.() ?? Infinity) - Date.now()),
  };
}
