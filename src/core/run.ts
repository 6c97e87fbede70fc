import type { RequestError } from '../base/errors.js';
import { Failure } from '../base/failure.js';
import { randomId } from '../base/ids.js';
import { quietly } from '../base/quietly.js';
import { sendUnderIntent } from '../features/intents/send.js';
import { attachKey, planKey, sealForm } from '../features/keys/key.js';
import { reserveKey } from '../features/keys/reserve.js';
import { type Answer, type Call, eventOf, toError } from './call.js';
import { attemptUntilDone } from './retry.js';

/**
 * Takes a built call to its end: key, attempts, and then a value or an error.
 * @throws TypeError for a caller's mistake, with nothing sent, and otherwise a `RequestError`.
 */
export async function runCall(
  call: Call,
  send: (call: Call) => Promise<Answer> = keyAndSend,
): Promise<Answer> {
  const startedAt = performance.now();
  const report = (status?: number, error?: RequestError): void => {
    quietly(() =>
      call.settings.onSettled?.({ ...eventOf(call), status, duration: performance.now() - startedAt, error }),
    );
  };
  try {
    const answer = await send(call);
    report(answer.head.status);
    return answer;
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    const error = toError(call, failure);
    report(failure.head?.status, error);
    throw error;
  }
}

async function keyAndSend(call: Call): Promise<Answer> {
  const plan = planKey(call);
  if (plan.source === 'intent') return sendUnderIntent(call, plan);

  if (plan.source === 'caller') {
    // The caller may have used this key before, in another process.
    call.key = plan.key;
    call.outcome = 'unknown';
  }
  if (call.request.body.form) await sealForm(call, plan.source !== 'none');
  if (plan.source === 'client') attachKey(call, randomId());
  else if (plan.source === 'server') attachKey(call, await reserveKey(call));
  else if (plan.source === 'caller' && !plan.attached) attachKey(call, plan.key);
  return attemptUntilDone(call);
}
