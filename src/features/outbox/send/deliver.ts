import { createLimits, sleep } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import { nextStep, type WaitReason } from '../../../policy/next-step.js';
import { hasWholeBody } from '../entry/body.js';
import { claimedEntry, doubtEndOf } from '../entry/doubt.js';
import { readRecord } from '../entry/record.js';
import type { Setup } from '../setup.js';
import { checkEntry } from './check.js';
import { type Action, Delivery, type DeliveryEnd, type Host } from './delivery.js';
import { mayWait } from './hold.js';
import type { Lease } from './lease.js';
import { preparationFor } from './prepare.js';
import { sendEntry } from './request.js';
import { giveUp, handOver, park, postpone, release, reportParked } from './settle.js';

/** Takes a claimed entry as far as it can go now, and stores what became of it. Rejects only if the store fails. */
export async function deliver(setup: Setup, lease: Lease, host: Host): Promise<DeliveryEnd> {
  const { unclaimed } = lease;
  const claim = { setup, lease, host };
  if (lease.isHalted || host.isGateClosed(false)) return release(claim);
  if (unclaimed.reason !== null) return reportParked(claim, undefined);
  const record = readRecord(unclaimed);
  if (!record || !hasWholeBody({ record, body: unclaimed.body }))
    return park(claim, 'unreadable', { ...unclaimed, record: undefined });

  const delivery = new Delivery(setup, lease, host, claimedEntry(unclaimed, record, lease.terms.claimedAt));
  for (;;) {
    const settled = await (preparationFor(delivery) ?? takeNextStep)(delivery);
    if (settled) return settled;
  }
}

const takeNextStep: Action = (delivery) => {
  const step = nextStep(delivery.write, Math.random());
  switch (step.action) {
    case 'send':
      return sendEntry(delivery);
    case 'check':
      return checkEntry(delivery);
    case 'send-under-new-key':
      return startAgain(delivery, step.delayMs);
    case 'wait':
      return wait(delivery, step.delayMs, step.reason);
    case 'finish':
      return handOver(delivery);
    case 'give-up':
      return giveUp(delivery, step.reason);
  }
};

async function startAgain(delivery: Delivery, delayMs: number): Promise<DeliveryEnd | undefined> {
  const { setup, lease, entry } = delivery;
  delivery.learn({ type: 'ruled-out' });
  delivery.hasJoinedIntent = false;
  delivery.last = {};
  await delivery.save();
  if (delayMs === 0) return undefined;
  const hasRetriesLeft = entry.attempts - lease.unclaimed.attempts <= setup.settings.retry.limit;
  return hasRetriesLeft ? waitBriefly(delivery, delayMs) : postpone(delivery, delayMs);
}

function wait(delivery: Delivery, delayMs: number, reason: WaitReason): Promise<DeliveryEnd | undefined> {
  const { setup, lease, entry } = delivery;
  if (reason === 'next-check') return waitBriefly(delivery, delayMs);
  // The time is stored, so that the wait holds even if `resume` makes the entry due early.
  if (reason === 'late-attempt')
    delivery.learn({ type: 'doubt-ended', at: doubtEndOf(setup, entry, lease), needsCheck: false });
  return postpone(delivery, delayMs);
}

/** Waits under the claim while all its waits add up to a short one. Otherwise the entry waits in the store. */
async function waitBriefly(delivery: Delivery, delayMs: number): Promise<DeliveryEnd | undefined> {
  delivery.waitedMs += delayMs;
  if (!mayWait(delivery, delivery.waitedMs)) return postpone(delivery, delayMs);
  delivery.last = { ...delivery.last, lastCheck: undefined };
  // An interrupted wait means that the lease is halted, which the next step sees.
  await sleep(createLimits([delivery.lease.signal], 'deadline', Infinity), delayMs).catch(ignore);
  return undefined;
}
