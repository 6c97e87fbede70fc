import { Failure } from '../../base/failure.js';
import { isPromise } from '../../base/promises.js';
import { throughAttemptPlugins } from '../../features/plugins/plugins.js';
import { Attempts } from '../attempt/attempts.js';
import { FIRST_USE, type History } from '../outcome/ledger.js';
import type { Report } from '../outcome/report.js';
import type { Call } from './call.js';
import type { Guard } from './guard.js';
import { Pacer } from './pacer.js';

export interface SendOptions {
  /** What is known from earlier uses of the call's key. */
  readonly history?: History;
  /** How many attempts the call has made already, before it took a new key or was looked up. */
  readonly attempts?: number;
  /** May hold an attempt back. The outbox, which gives one, waits in its store and joins no rate limit's line. */
  readonly guard?: Guard;
}

/**
 * The one way to send: makes attempts until one succeeds or the policy says to stop.
 * @throws TypeError if the transport refuses the first request as malformed. All else is in the report.
 */
export async function send(call: Call, options: SendOptions = {}): Promise<Report> {
  const { guard = call.settings.guard } = options;
  const attempts = new Attempts(call, options.history ?? FIRST_USE, options.attempts ?? 0, guard);
  const pacer = new Pacer(call, attempts, guard);
  const make = (changed: Call): Promise<Report> => attempts.make(changed, pacer.admission);
  const attempt = (): Promise<Report> =>
    throughAttemptPlugins(call, attempts.request, attempts.count + 1, make);
  try {
    const turn = pacer.beforeFirstAttempt();
    if (turn) await turn;
    const first = pacer.afterAttempt(await attempt());
    const ending = isPromise(first) ? await first : first;
    // Most calls end here, and are spared setting up the loop.
    if (ending !== 'again') return ending;
    return await call.settings.shared.repeat(async () => pacer.afterAttempt(await attempt()));
  } catch (failure) {
    // An abort or the deadline ended a wait between attempts.
    if (failure instanceof Failure) return attempts.report({ failure });
    throw failure;
  } finally {
    pacer.release();
    attempts.release();
  }
}
