import { randomId } from '../../base/ids.js';
import type { Call } from '../../core/call.js';
import type { Result } from '../../core/hooks.js';
import { FIRST_USE, type History, UNKNOWN_USE } from '../../core/ledger.js';
import { type Report, reportUnsent } from '../../core/report.js';
import { runCall } from '../../core/run.js';
import { send } from '../../core/send.js';
import { withAttachedKey, withKey } from './attach.js';
import { isUnsealed, sealForCall } from './form.js';
import type { KeySettings } from './options.js';
import type { KeyPlan } from './plan.js';

/** Runs a call that has no key, a new one, or the caller's own. */
export function runPlain(call: Call<KeySettings>, plan: KeyPlan): Promise<Result> {
  if (plan.source !== 'caller')
    return runCall(plan.source === 'none' ? call : withKey(call, randomId()), sealAndSend);
  const keyed = (plan.attached ? withAttachedKey : withKey)(call, plan.key);
  return runCall(keyed, (changed) => sealAndSend(changed, UNKNOWN_USE));
}

export function sealAndSend(call: Call, history: History = FIRST_USE): Promise<Report> {
  if (!isUnsealed(call)) return send(call, { history });
  return sealForCall(call).then(
    (sealed) => send(sealed, { history }),
    (failure) => reportUnsent(failure, history, call.key?.value),
  );
}
