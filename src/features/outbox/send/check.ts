import { createLimits, sleep } from '../../../base/limits.js';
import { ignore, quietly } from '../../../base/quietly.js';
import { storedHistory } from '../../../core/ledger.js';
import { checkWrite } from '../../../core/reconcile.js';
import { errorOf } from '../../../core/report.js';
import { type Backoff, backoffMs } from '../../../policy/decide.js';
import { callOf } from '../entry/call.js';
import { leaveIntent, UNSENT } from '../entry/intent.js';
import { asNewWrite, type Checks, outcomeOf } from '../entry/record.js';
import { hasKeyExpired } from '../entry/replay.js';
import { type Delivery, type Ending, HELD, rewrite, type Step } from './delivery.js';
import { note } from './failure.js';
import { mayWait, reasonToHold } from './hold.js';
import { delayMsOf } from './outcome.js';

/** Asks `reconcile` about an entry that may have been applied, and that sending again could not settle. */
export const check: Step = async (delivery) => {
  const { setup, lease, entry } = delivery;
  const { reconcile, retry, deadline } = setup.settings;
  if (!reconcile)
    return { type: 'parked', reason: hasKeyExpired(setup, entry, lease.now()) ? 'expired' : 'unconfirmed' };
  const call = quietly(() => callOf(setup, lease.unclaimed.owner, entry, lease.signal));
  if (!call) return { type: 'parked', reason: 'unreadable' };
  const checks = checksOf(delivery);
  note(delivery, { checks });
  if (await reasonToHold(delivery, false)) return HELD;

  const startedAt = lease.now();
  const report = await checkWrite(
    call,
    storedHistory(outcomeOf(entry)),
    checks.doubtEndedAt - lease.clockOffset,
  );
  if (report.answer) {
    note(delivery, { applied: true, checks: { ...checks, failingSince: undefined } });
    return { type: 'delivered', answer: report.answer };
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
  note(delivery, { checks: next.checks });
  return waitOrEnd(delivery, next.delayMs);
};

/** The entry's checks so far. If there are none, this works out when its last attempt can have ended. */
function checksOf({ lease, entry }: Delivery): Checks {
  const { checks, intent } = entry.record;
  const { dueAt, doubtAt } = lease.unclaimed;
  const now = lease.now();
  // It is in the future if the clock has been set back.
  if (checks) return { ...checks, doubtEndedAt: Math.min(checks.doubtEndedAt, now) };
  // An entry comes due only after its attempts or its lease, unless it was taken over from a tab that closed.
  // The attempts of an intent's other uses may be as recent as now.
  const isKnown =
    dueAt > (doubtAt ?? Infinity) && !intent?.shared && entry.attempts === lease.unclaimed.attempts;
  return { doubtEndedAt: isKnown ? dueAt : now, count: 0 };
}

/** The write is known to be missing, so it goes again, under a new key if it had one. */
async function startAgain(delivery: Delivery): Promise<Ending | undefined> {
  const { setup, lease, entry } = delivery;
  const { record, attempts } = entry;
  await leaveIntent(setup, lease.unclaimed.owner, record, { ...UNSENT, settled: true });
  delivery.hasJoinedIntent = false;
  await rewrite(delivery, { ...entry, record: asNewWrite(record), doubtAt: null });
  if (attempts === lease.unclaimed.attempts) return undefined;
  const { retry } = setup.settings;
  if (attempts - lease.unclaimed.attempts > retry.limit) return { type: 'failed' };
  return waitOrEnd(delivery, delayMsOf(attempts, undefined, retry, Math.random()));
}

/** A claim sits out short waits, for as long as they add up to a short one. */
async function waitOrEnd(delivery: Delivery, delayMs: number): Promise<Ending | undefined> {
  const { lease } = delivery;
  delivery.waitedMs = (delivery.waitedMs ?? 0) + delayMs;
  if (!mayWait(delivery, delivery.waitedMs)) return { type: 'waiting', delayMs };
  // A wait that is cut short has halted the lease, which the next step sees.
  await sleep(createLimits([lease.signal], 'deadline', Infinity), delayMs).catch(ignore);
  return undefined;
}

export interface CheckTerms {
  readonly withinMs: number;
  readonly deadlineMs: number;
  readonly backoff: Backoff;
  /** In [0, 1). */
  readonly random: number;
  /** Of the check that has just failed to settle the entry. */
  readonly startedAt: number;
  readonly now: number;
}

/**
 * Checks go on with backoff, and one comes as soon as "not found" can be believed. There is no next one once
 * they have failed to tell, from then on, for as long as the client's deadline.
 */
export function planNextCheck(
  checks: Checks,
  terms: CheckTerms,
): { checks: Checks; delayMs: number } | undefined {
  const { withinMs, deadlineMs, backoff, random, startedAt, now } = terms;
  const believedFrom = checks.doubtEndedAt + withinMs;
  const failingSince = startedAt < believedFrom ? undefined : (checks.failingSince ?? startedAt);
  const latestAt = failingSince === undefined ? believedFrom : failingSince + deadlineMs;
  if (failingSince !== undefined && now >= latestAt) return undefined;
  const count = checks.count + 1;
  const delayMs = Math.ceil(Math.max(1, Math.min(backoffMs(count, backoff, random), latestAt - now)));
  return { checks: { ...checks, count, failingSince }, delayMs };
}
