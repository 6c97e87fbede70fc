import { createLimits, sleep } from '../../../base/limits.js';
import { ignore, quietly } from '../../../base/quietly.js';
import type { Call } from '../../../core/call/call.js';
import { storedHistory } from '../../../core/outcome/ledger.js';
import { errorOf } from '../../../core/outcome/report.js';
import { lastUseEndsAt } from '../../intents/claim.js';
import type { KeySettings } from '../../keys/options.js';
import { checkWrite } from '../../reconcile/reconcile.js';
import { callOf } from '../entry/call.js';
import { leaveIntent, UNSENT } from '../entry/intent.js';
import { asNewWrite, type Checks, outcomeOf } from '../entry/record.js';
import { hasKeyExpired } from '../entry/replay.js';
import { type Delivery, type Ending, HELD, rewrite, type Step } from './delivery.js';
import { updateRecord } from './failure.js';
import { mayWait, reasonToHold } from './hold.js';
import { planNextCheck } from './next-check.js';
import { delayMsOf } from './outcome.js';

/** Asks `reconcile` about an entry that may have been applied, and that sending again could not settle. */
export const check: Step = async (delivery) => {
  const { setup, lease, entry } = delivery;
  const { reconcile, retry, deadline } = setup.settings;
  if (!reconcile)
    return { type: 'parked', reason: hasKeyExpired(setup, entry, lease.now()) ? 'expired' : 'unconfirmed' };
  const call = quietly(() => callOf(setup, lease.unclaimed.owner, entry, lease.signal));
  if (!call) return { type: 'parked', reason: 'unreadable' };
  const checks = checksOf(delivery, call);
  updateRecord(delivery, { checks });
  if (await reasonToHold(delivery, false)) return HELD;

  const startedAt = lease.now();
  const report = await checkWrite(call, storedHistory(outcomeOf(entry)), startedAt - checks.doubtEndedAt);
  if (report.success) {
    updateRecord(delivery, { applied: true, checks: { ...checks, failingSince: undefined } });
    return { type: 'delivered', answer: report.success };
  }
  if (lease.isHalted) return HELD;
  // If another account has signed in meanwhile, the check has looked in the wrong place.
  if (report.outcome === 'not-applied')
    return (await reasonToHold(delivery, false)) ? HELD : startAgain(delivery);

  const { checkFailure, failure } = report;
  if (checkFailure) setup.report(checkFailure.members.cause ?? errorOf(call, report, checkFailure));
  if (checkFailure || lease.terms.isProbe) delivery.health = 'failed';
  delivery.error ??= failure && errorOf(call, { ...report, attempts: entry.attempts }, failure);
  const terms = {
    withinMs: reconcile.within ?? 0,
    deadlineMs: deadline,
    backoff: retry,
    random: Math.random(),
  };
  const next = planNextCheck(checks, { ...terms, startedAt, now: lease.now() });
  if (!next) return { type: 'parked', reason: 'unconfirmed' };
  updateRecord(delivery, { checks: next.checks });
  return waitOrEnd(delivery, next.delayMs);
};

/** The entry's checks so far. If there are none, this works out when its last attempt can have ended. */
function checksOf(delivery: Delivery, call: Call<KeySettings>): Checks {
  const { lease, entry } = delivery;
  const { checks, intent } = entry.record;
  const { dueAt, doubtAt, attempts } = lease.unclaimed;
  const latest = Math.max(lease.now(), otherUsesEndAt(delivery, call));
  // A stored time can be later than that if the clock has been set back.
  if (checks) return { ...checks, doubtEndedAt: Math.min(checks.doubtEndedAt, latest) };
  // An entry comes due only after its attempts or its lease, unless it was taken over from a tab that closed.
  const isKnown = dueAt > (doubtAt ?? Infinity) && !intent?.shared && entry.attempts === attempts;
  return { doubtEndedAt: isKnown ? dueAt : Math.min(latest, Number.MAX_SAFE_INTEGER), count: 0 };
}

/** Another use of the entry's intent may still be in flight: a direct call, or an entry that was discarded. */
function otherUsesEndAt({ setup, lease, entry }: Delivery, call: Call<KeySettings>): number {
  const { shared, since } = entry.record.intent ?? {};
  if (!shared) return -Infinity;
  if (since !== undefined) return lastUseEndsAt(call, since) + lease.clockOffset;
  return lease.now() + Math.min(call.settings.timeout, setup.lease);
}

/** The write is known to be missing, so it goes again, under a new key if it had one. */
async function startAgain(delivery: Delivery): Promise<Ending | undefined> {
  const { setup, lease, entry } = delivery;
  const { record, attempts } = entry;
  await leaveIntent(setup, lease.unclaimed.owner, record, { ...UNSENT, ruledOut: true });
  delivery.hasJoinedIntent = false;
  await rewrite(delivery, { ...entry, record: asNewWrite(record), doubtAt: null });
  if (attempts === lease.unclaimed.attempts) return undefined;
  const { retry } = setup.settings;
  if (attempts - lease.unclaimed.attempts > retry.limit) return { type: 'failed' };
  return waitOrEnd(delivery, delayMsOf(attempts, undefined, retry, Math.random()));
}

/** Waits under the claim while all its waits add up to a short one. Otherwise the entry waits in the store. */
async function waitOrEnd(delivery: Delivery, delayMs: number): Promise<Ending | undefined> {
  const { lease } = delivery;
  delivery.waitedMs = (delivery.waitedMs ?? 0) + delayMs;
  if (!mayWait(delivery, delivery.waitedMs)) return { type: 'waiting', delayMs };
  // A wait that is cut short has halted the lease, which the next step sees.
  await sleep(createLimits([lease.signal], 'deadline', Infinity), delayMs).catch(ignore);
  return undefined;
}
