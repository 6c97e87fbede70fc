import { hasWholeBody } from '../entry/body.js';
import { type Entry, type EntryRecord, readRecord } from '../entry/record.js';
import { mustBeChecked } from '../entry/replay.js';
import type { Setup } from '../setup.js';
import { check } from './check.js';
import { type Delivery, type Ending, HELD, type Host, type Settled, type Step } from './delivery.js';
import type { Lease } from './lease.js';
import { attemptsLeft } from './outcome.js';
import { fill, followKey, hasKeyToMove, joinIntent } from './prepare.js';
import { sendRequest } from './request.js';
import { park, release, reportParked, settle } from './settle.js';

/** Takes a claimed entry as far as it can go now, and stores what has become of it. Rejects only if the store fails. */
export async function deliver(setup: Setup, lease: Lease, host: Host): Promise<Settled> {
  const { reason, body, attempts, doubtAt } = lease.unclaimed;
  const claim = { setup, lease, host };
  if (lease.isHalted || host.isGateClosed(false)) return release(claim);
  if (reason !== null) return reportParked(claim, undefined);
  const record = readRecord(lease.unclaimed);
  if (!record || !hasWholeBody({ record, body })) return park(claim, 'unreadable', { attempts, doubtAt });

  const delivery: Delivery = { ...claim, entry: entryOf(lease, record) };
  for (;;) {
    const next = nextStep(delivery);
    const ending = typeof next === 'function' ? await next(delivery) : next;
    if (ending) return settle(delivery, ending);
  }
}

function nextStep({ setup, lease, entry, hasJoinedIntent }: Delivery): Step | Ending {
  const { runAt = 0, blanks, intent } = entry.record;
  if (lease.isHalted) return HELD;
  if (runAt > lease.terms.claimedAt) return { type: 'early', at: runAt };
  if (blanks) return fill;
  if (intent && !hasJoinedIntent) return joinIntent;
  if (mustBeChecked(setup, entry, lease.now())) return check;
  if (attemptsLeft(setup, entry) <= 0) return { type: 'parked', reason: 'exhausted' };
  if (hasKeyToMove(setup, entry)) return followKey;
  return sendRequest;
}

/** A worker that died has left doubt behind. That is void if it cannot have got as far as an attempt. */
function entryOf({ unclaimed, terms }: Lease, record: EntryRecord): Entry {
  const { body, attempts, doubtAt } = unclaimed;
  const { blanks, runAt = 0, attemptsBefore } = record;
  const isBeforeItsTime = Math.max(terms.claimedAt, doubtAt ?? 0) < runAt && attemptsBefore === undefined;
  return { record, body, attempts, doubtAt: blanks || isBeforeItsTime ? null : doubtAt };
}
