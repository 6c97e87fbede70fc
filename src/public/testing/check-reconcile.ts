import { refuse } from '../../base/checks.js';
import { createLimits, sleep } from '../../base/limits.js';
import { createCall } from '../../core/call/create-call.js';
import { FIRST_USE } from '../../core/outcome/ledger.js';
import { settingsOf } from '../../features/options.js';
import type { Client } from '../client/types.js';
import { checkPayloads, type Payloads } from './payloads.js';

export interface ReconcileReport {
  /** The check reported `json` as applied after it was written. */
  findsOwnWrite: boolean;
  /** The check did not report `json` as applied while only `otherJson` was written. */
  ignoresOtherWrites: boolean;
  /** How long `json` took to be found, in milliseconds. `reconcile.within` must be well above this. */
  lagMs: number | undefined;
}

/** The wait goes past `within`, so that `lagMs` can show that `within` is too short. */
const EXTRA_WAIT_MS = 2000;
const WAIT_WITHOUT_WITHIN_MS = 10_000;

/**
 * Tests the client's `reconcile.check` against a test server. It POSTs two real writes, so give them
 * references that the server has not seen. It waits for each to be found, for `within` and 2 seconds more.
 * @throws TypeError that names a bad argument, and the `RequestError` of a write that fails.
 */
export async function checkReconcile(
  api: Pick<Client, 'intents'>,
  path: string | URL,
  payloads: Payloads,
): Promise<ReconcileReport> {
  const settings = settingsOf(api);
  const { json, otherJson } = checkPayloads(payloads, settings);
  const reconciler = settings.reconcile ?? refuse('api must have a reconcile option.');
  const { withinMs = WAIT_WITHOUT_WITHIN_MS } = reconciler;
  const waitMs = Math.min(withinMs + EXTRA_WAIT_MS, settings.deadline);

  async function isFound(json: unknown): Promise<boolean> {
    const { result } = await reconciler.check(createCall({ ...settings, json }, 'POST', path), FIRST_USE, 0);
    return result === 'found';
  }

  async function writeAndMeasureLag(json: unknown): Promise<number | undefined> {
    // `settingsOf` has shown that it is a client. The check under test must not settle this write.
    await (api as Client).post(path, { json, as: 'text', reconcile: false });
    const writtenAt = performance.now();
    const elapsedMs = (): number => Math.round(performance.now() - writtenAt);
    while (!(await isFound(json))) {
      if (elapsedMs() >= waitMs) return undefined;
      // Each pause is a tenth of the time so far, so the result is at most about that much too high.
      await sleep(createLimits([], 'deadline', Infinity), Math.max(20, elapsedMs() / 10));
    }
    return elapsedMs();
  }

  // A check can only confuse the two writes once the search shows the first.
  await writeAndMeasureLag(otherJson);
  const ignoresOtherWrites = !(await isFound(json));
  const lagMs = await writeAndMeasureLag(json);
  return { findsOwnWrite: lagMs !== undefined, ignoresOtherWrites, lagMs };
}
