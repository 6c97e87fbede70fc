import { refuse } from '../../base/checks.js';
import { IntentError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { within, withinGrace } from '../../base/limits.js';
import { KeyedMutex } from '../../base/mutex.js';
import { ignore } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import type { Result } from '../../core/call/hooks.js';
import { runCall } from '../../core/call/run.js';
import { send } from '../../core/call/send.js';
import { withOtherUses } from '../../core/outcome/ledger.js';
import { type Report, reportUnsent } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import type { Store } from '../../stores/store.js';
import { expectingKey, withKey } from '../keys/attach.js';
import { bodyFailure, isUnsealed, sealForIntent } from '../keys/form.js';
import type { ClientSettings } from '../options.js';
import { reconcilerOf, type Sent } from '../writes/reconciler.js';
import { runSteps } from '../writes/run-steps.js';
import { sendResultOf } from '../writes/send-result.js';
import {
  claimIntent,
  endUse,
  expiredFailure,
  fingerprintOf,
  type Intent,
  type IntentClaim,
  lastUseEndsAt,
} from './claim.js';
import { ownerOf } from './owner.js';

type IntentCall = Call<ClientSettings>;

/** How a call ended, and what it had begun in the store by then. */
interface EndOfUse {
  readonly report: Report;
  readonly claiming?: Promise<IntentClaim | Report>;
  /** The call was waiting behind another under the same intent. */
  readonly queued?: boolean;
}

/** Calls under one intent on one store object run one after the other. */
const mutexes = new WeakMap<Store, KeyedMutex>();

/**
 * Runs a call with the key of its intent, which is stored before anything is sent.
 * @throws TypeError if the client or the request cannot have an intent.
 */
export function runUnderIntent(call: IntentCall): Promise<Result> {
  const { store, idempotency, intent: name = '' } = call.settings;
  if (!store || !idempotency.declared) refuse('intent needs the store and idempotency options.');
  if (isStream(call.request.body.payload))
    refuse('intent cannot go with a stream body, which cannot be sent twice.');
  const intent: Intent = { records: store.intents, owner: ownerOf(call.settings), name };
  const mutex = mutexes.get(store) ?? new KeyedMutex();
  mutexes.set(store, mutex);
  return runCall(expectingKey(call), (changed) => useInTurn(changed, intent, mutex));
}

async function useInTurn(given: IntentCall, intent: Intent, mutex: KeyedMutex): Promise<Report> {
  const lock = mutex.lock(intent.owner + intent.name);
  try {
    const call = isUnsealed(given) ? await sealForIntent(given) : given;
    const fingerprint = await within(call.limits, fingerprintOf(call), bodyFailure);
    if (lock.acquired) await within(call.limits, lock.acquired);
    // A use that rules its write out deletes the record. The next use makes a new key, or joins another call's.
    return await runSteps((attempts) => use(call, intent, fingerprint, attempts));
  } catch (failure) {
    return await recordEnd(given, intent, { report: reportUnsent(failure), queued: !!lock.acquired });
  } finally {
    lock.release();
  }
}

/** Claims the intent, and sends the call under its key. */
async function use(call: IntentCall, intent: Intent, fingerprint: string, attempts: number): Promise<Sent> {
  // `send` holds an expired key back, and the write is then looked up.
  const claiming = claimIntent(call, intent, fingerprint, { evenIfExpired: !!reconcilerOf(call) });
  const end = (report: Report): Promise<Report> => recordEnd(call, intent, { report, claiming });
  const claim = await within(call.limits, claiming, storeFailure).catch(reportUnsent);
  if (!('record' in claim)) return { call, report: { ...claim, attempts: attempts + claim.attempts }, end };

  const { record, history } = claim;
  const keyed = withKey(call, record.key, record.createdAt);
  const sent = await send(keyed, { history, attempts }).catch(async (mistake) => {
    await end(reportUnsent(new Failure(IntentError, 'was malformed'), history));
    throw mistake;
  });
  const report = sent.held ? { ...sent, failure: expiredFailure() } : sent;
  const sinceOwnMs = report.attempts > attempts ? 0 : Infinity;
  // Once the server has stored its response to a key, no request with that key can be applied.
  const isOver = sendResultOf(report) === 'stored-failure';
  const sinceOthersMs = isOver ? 0 : Date.now() - lastUseEndsAt(call, record.createdAt);
  return { call: keyed, report, sinceDoubtMs: Math.min(sinceOwnMs, sinceOthersMs), end };
}

/** Stores how the call ended. Returns its report with the outcome of the intent as a whole. It never throws. */
function recordEnd(call: IntentCall, intent: Intent, end: EndOfUse): Promise<Report> {
  const storing = storeEnd(intent, end);
  return (
    within(call.limits, storing)
      .catch(() => withinGrace(storing))
      // The intent stays pending, which is safe: its next use sends the same key.
      .catch(() => withOtherUses(end.report, 'unknown'))
  );
}

async function storeEnd(intent: Intent, { report, claiming, queued = false }: EndOfUse): Promise<Report> {
  // A claim goes on in the store even if the call has stopped waiting for it, or has reported its failure.
  const ended = await claiming?.catch(ignore);
  const claim = ended && 'record' in ended ? ended : undefined;
  // The report knows nothing of such a claim, so ask the claim whether the key must be kept.
  const keepsKey = report.keepsKey || (!report.ruledOut && !!claim?.history.keepsKey);
  return withOtherUses(report, await endUse(intent, { ...report, keepsKey, key: claim?.record.key, queued }));
}

/** A store is never given a secret, so its error message can be shown. */
function storeFailure(cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  const message = `was held back, as the store failed: ${membersOf(cause).message || 'see the cause'}`;
  return new Failure(IntentError, message.replace(/\.$/, ''), { reason: 'store', cause });
}
