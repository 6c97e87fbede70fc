import { randomId } from '../../base/ids.js';
import type { Call } from '../../core/call/call.js';
import type { Result } from '../../core/call/hooks.js';
import { runCall } from '../../core/call/run.js';
import { type SendOptions, send } from '../../core/call/send.js';
import { FIRST_USE, type History, UNKNOWN_USE } from '../../core/outcome/ledger.js';
import { type Report, reportUnsent } from '../../core/outcome/report.js';
import { isWorthChecking, reconcile, resendWhileMissing } from '../reconcile/reconcile-call.js';
import { withAttachedKey, withKey } from './attach.js';
import { isUnsealed, sealForCall } from './form.js';
import type { KeySettings } from './options.js';
import type { KeyPlan } from './plan.js';

/** Runs a call that has no key, a new one, or the caller's own. */
export function runPlain(call: Call<KeySettings>, plan: KeyPlan): Promise<Result> {
  if (plan.source === 'caller')
    return runCall((plan.attached ? withAttachedKey : withKey)(call, plan.key), sendUnderOwnKey);
  const first = plan.source === 'none' ? call : withKey(call, randomId());
  if (!call.settings.reconcile) return runCall(first, sealAndSend);

  return runCall(first, (changed) => {
    // It has the plugins' headers, and the body as it was before a key was put in it.
    const unkeyed = { ...changed, request: { ...changed.request, body: call.request.body } };
    return resendWhileMissing(changed, (attempts) =>
      sealAndSend(attempts > 0 && changed.key ? withKey(unkeyed, randomId()) : changed, FIRST_USE, attempts),
    );
  });
}

/** The caller may have given the same key to other calls, which would not know of a new one. So none is made. */
async function sendUnderOwnKey(call: Call): Promise<Report> {
  const report = await sealAndSend(call, UNKNOWN_USE);
  if (report.failure && report.resendInMs !== undefined)
    report.failure.message += '. Send it under a new key';
  return report;
}

/** Sends a call under one key or none, and looks up a write that this leaves in doubt. */
export function sealAndSend(call: Call, history: History = FIRST_USE, attempts = 0): Promise<Report> {
  if (!isUnsealed(call)) return sendAndReconcile(call, { history, attempts });
  return sealForCall(call).then(
    (sealed) => sendAndReconcile(sealed, { history, attempts }),
    (failure) => ({ ...reportUnsent(failure, history, call.key?.value), attempts }),
  );
}

function sendAndReconcile(call: Call, options: SendOptions): Promise<Report> {
  const sending = send(call, options);
  if (!call.settings.reconcile) return sending;
  return sending.then((report) => (isWorthChecking(call, report) ? reconcile(call, report) : report));
}
