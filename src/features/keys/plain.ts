import { randomId } from '../../base/ids.js';
import type { Call } from '../../core/call/call.js';
import type { Result } from '../../core/call/hooks.js';
import { runCall } from '../../core/call/run.js';
import { send } from '../../core/call/send.js';
import { FIRST_USE, type History, UNKNOWN_USE } from '../../core/outcome/ledger.js';
import { type Report, reportUnsent } from '../../core/outcome/report.js';
import { reconcilerOf, type Sent } from '../writes/reconciler.js';
import { withAttachedKey, withKey } from './attach.js';
import { isUnsealed, sealForCall } from './form.js';
import type { KeySettings } from './options.js';
import type { KeyPlan } from './plan.js';

/** Runs a call that has no key, a new key, or the caller's own. */
export function runPlain(call: Call<KeySettings>, plan: KeyPlan): Promise<Result> {
  const isOwnKey = plan.source === 'caller';
  const history = isOwnKey ? UNKNOWN_USE : FIRST_USE;
  return runCall(withFirstKey(call, plan), (first) => {
    const reconciler = reconcilerOf(first);
    if (!reconciler) return sendPlainly(first, history);
    // It has the plugins' headers, and the body as it was before a key was put in it.
    const unkeyed = { ...first, request: { ...first.request, body: call.request.body } };
    return reconciler.runSteps(async (attempts) => {
      const next = attempts > 0 && first.key ? withKey(unkeyed, randomId()) : first;
      return { ...(await sealAndSend(next, history, attempts)), isOwnKey };
    });
  });
}

function withFirstKey(call: Call<KeySettings>, plan: KeyPlan): Call<KeySettings> {
  if (plan.source === 'caller') return (plan.attached ? withAttachedKey : withKey)(call, plan.key);
  return plan.source === 'none' ? call : withKey(call, randomId());
}

/** For a call that has no step after its send, since it has no `reconcile` and no intent. */
export function sendPlainly(call: Call, history: History = FIRST_USE): Promise<Report> {
  return isUnsealed(call)
    ? sealAndSend(call, history, 0).then(({ report }) => report)
    : send(call, { history });
}

export async function sealAndSend(given: Call, history: History, attempts: number): Promise<Sent> {
  try {
    const call = isUnsealed(given) ? await sealForCall(given) : given;
    return { call, report: await send(call, { history, attempts }) };
  } catch (failure) {
    return { call: given, report: { ...reportUnsent(failure, history, given.key?.value), attempts } };
  }
}
