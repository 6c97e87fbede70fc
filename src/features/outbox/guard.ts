import { isPromise } from '../../base/promises.js';
import type { Awaitable } from '../../base/types.js';
import type { Guard, NextAttempt } from '../../core/guard.js';
import type { Lease } from './lease.js';
import { pausesScope } from './rules.js';

/** The worker's own reason to hold back an attempt that is about to leave. It must not throw. */
export type Veto = (next: NextAttempt) => Awaitable<string | undefined>;

/** A wait this long is better spent in the store, where it holds no slot and survives the process. */
const MAX_WAIT_MS = 1000;

/** Lets an entry's attempts leave while its lease holds and the worker has nothing against them. */
export function guardOf(lease: Lease, maxAttempts: number, veto: Veto): Guard {
  function ask(next: NextAttempt): Awaitable<string | undefined> {
    const vetoed = veto(next);
    return isPromise(vetoed) ? vetoed.then((given) => decide(next, given)) : decide(next, vetoed);
  }

  function decide({ delayMs }: NextAttempt, vetoed: string | undefined): string | undefined {
    const reason = vetoed ?? (lease.allowsAttempt ? undefined : 'no lease');
    lease.isOnWire = !reason && delayMs === 0;
    return reason;
  }

  return (next) => {
    const { attempt, delayMs, after } = next;
    lease.isOnWire = false;
    if (attempt > maxAttempts) return 'exhausted';
    if (delayMs >= MAX_WAIT_MS || (after && pausesScope(after))) return 'long wait';
    // Another process may have discarded the entry during the wait.
    return after && delayMs === 0 && lease.allowsAttempt ? lease.renew().then(() => ask(next)) : ask(next);
  };
}
