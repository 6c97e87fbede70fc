import { quietly } from '../../../base/quietly.js';
import { eventOf } from '../../../core/call/call.js';
import { storedHistory } from '../../../core/outcome/ledger.js';
import { errorOf } from '../../../core/outcome/report.js';
import { callOf, reconcilerOfEntry } from '../entry/call.js';
import { doubtEndOf, outcomeOf } from '../entry/doubt.js';
import { holdsIntent, reviewIntent } from '../entry/intent.js';
import type { Action } from './delivery.js';
import { reasonToHold } from './hold.js';
import { freeIntent, giveUp, hold } from './settle.js';

/** Runs `reconcile.check` once for the entry. */
export const checkEntry: Action = async (delivery) => {
  const { setup, lease } = delivery;
  const { owner } = lease.unclaimed;
  const reconciler = reconcilerOfEntry(setup, delivery.entry.record);
  const call = quietly(() => callOf(setup, lease.unclaimed, delivery.entry, lease.signal));
  if (!call || !reconciler) return giveUp(delivery, 'unreadable');
  // A direct call may have taken the key since this claim began.
  if (holdsIntent(delivery.entry.record))
    delivery.learn({ type: 'intent', record: await reviewIntent(setup, owner, delivery.entry) });
  // Once the server has stored its response to a key, no request with that key can be applied.
  const isOver = delivery.last.lastSend === 'stored-failure' && !delivery.entry.record.checks;
  const doubtEndedAt = isOver ? lease.now() : doubtEndOf(setup, delivery.entry, lease);
  delivery.learn({ type: 'doubt-ended', at: doubtEndedAt, needsCheck: true });
  if (lease.isHalted || (await reasonToHold(delivery, false))) return hold(delivery);

  const { entry } = delivery;
  const startedAt = lease.now();
  const history = storedHistory(outcomeOf(entry, entry.record));
  const report = await reconciler.check(call, history, startedAt - doubtEndedAt);
  const { result, success, failure } = report;
  // If another account has signed in meanwhile, the check has looked in the wrong place.
  if (!success && (lease.isHalted || (result === 'missing' && (await reasonToHold(delivery, false)))))
    return hold(delivery);

  delivery.learn({ type: 'checked', result, startedAt });
  delivery.last = { ...delivery.last, lastCheck: result, response: success };
  if (success) {
    const end = { status: success.head.status, duration: lease.now() - startedAt, error: undefined };
    quietly(() => call.settings.onSettled?.({ ...eventOf(call, entry.attempts, entry.record.key), ...end }));
  } else if (result === 'missing') {
    await freeIntent(delivery, { ruledOut: true });
    delivery.learn({ type: 'ruled-out' });
  } else if (failure) {
    const error = errorOf(call, { ...report, attempts: entry.attempts }, failure);
    if (report.hasFailed) setup.report(failure.members.cause ?? error);
    if (report.hasFailed || lease.terms.isProbe) delivery.health = 'failed';
    delivery.error ??= error;
  }
  return undefined;
};
