import type { Guard } from '../../../core/call/guard.js';
import type { Verdict } from '../../../core/outcome/report.js';
import type { Delivery } from './delivery.js';

/** A wait this long is better spent in the store, where it holds no slot and survives the process. */
const LONG_WAIT_MS = 1000;

/** A shorter wait costs less than storing the entry and claiming it again. */
const WORTH_STORING_MS = 100;

/** Only a browser's "offline" is believed. Its "online" proves nothing, and other runtimes do not say. */
export function isOffline(): boolean {
  return globalThis.navigator?.onLine === false;
}

/** Whether a delivery waits this long under its claim. */
export function mayWait({ host }: Delivery, delayMs: number): boolean {
  return delayMs < WORTH_STORING_MS || (delayMs < LONG_WAIT_MS && !host.isSlotWanted());
}

/** A rate limit, or a wait that the server asks for, applies to the whole scope, unless it is about one key. */
export function pausesScope({ diagnosis, askedMs }: Verdict): boolean {
  return diagnosis === 'limited' || (diagnosis === 'transient' && !!askedMs);
}

/** Why nothing may be sent for this entry just now, if anything. Never rejects. */
export async function reasonToHold({ lease, host }: Delivery, isRetry: boolean): Promise<string | undefined> {
  if (!(await host.allows())) return 'not allowed';
  if (host.isGateClosed(isRetry)) return 'paused';
  if (isOffline()) return 'offline';
  if (lease.allowsAttempt) return undefined;
  lease.hasLapsed ||= !lease.isHalted;
  return 'no lease';
}

/** Holds back an entry's next attempt, so that its call ends and the entry goes back to the store. */
export function guardOf(delivery: Delivery): Guard {
  const { lease, host } = delivery;
  const { attemptsLeft } = delivery.write;
  return async ({ attempt, delayMs, after }) => {
    lease.isOnWire = false;
    // This must see every 409, since the send may end on another status.
    if (after?.diagnosis === 'running') {
      delivery.learn({ type: 'busy' });
      if (delivery.write.isBusyTooLong) return 'conflict';
    }
    // A probe is one attempt, and one more if that renews its credentials.
    const isRetry = !!after && after.diagnosis !== 'unauthorized';
    if (attempt > attemptsLeft) return 'exhausted';
    if (lease.isHalted || (after && pausesScope(after))) return 'paused';
    if (delayMs > 0)
      return mayWait(delivery, delayMs) && !host.isGateClosed(isRetry) ? undefined : 'long wait';

    // Another process may have discarded the entry since its last attempt.
    if (after && lease.allowsAttempt) await lease.renew();
    const reason = await reasonToHold(delivery, isRetry);
    lease.isOnWire = !reason;
    return reason;
  };
}
