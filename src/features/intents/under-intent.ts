import { refuse } from '../../base/checks.js';
import { IntentError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { within, withinGrace } from '../../base/limits.js';
import { KeyedMutex } from '../../base/mutex.js';
import { ignore } from '../../base/quietly.js';
import type { Call } from '../../core/call.js';
import type { Result } from '../../core/hooks.js';
import { withOtherUses } from '../../core/ledger.js';
import { type Report, reportUnsent } from '../../core/report.js';
import { runCall } from '../../core/run.js';
import { send } from '../../core/send.js';
import { isStream } from '../../http/request/body.js';
import type { Store } from '../../stores/store.js';
import { expectingKey, withKey } from '../keys/attach.js';
import { bodyFailure, isUnsealed, sealForIntent } from '../keys/form.js';
import type { ClientSettings } from '../options.js';
import { type Claim, claimIntent, endUse, expiredFailure, fingerprintOf, type Intent } from './claim.js';
import { ownerOf } from './owner.js';
import { goesOnUnderNewKey } from './rules.js';

type IntentCall = Call<ClientSettings>;

/** Calls under one intent on one store object run one after the other. */
const mutexes = new WeakMap<Store, KeyedMutex>();

/**
 * Runs a call with the key of its intent, which is durable before the first byte leaves.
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
    let report = await use(call, intent, fingerprint, 0);
    // The record has gone with the refusal that it was kept for, so this claim makes a new key.
    while (goesOnUnderNewKey(report)) report = await use(call, intent, fingerprint, report.attempts);
    return report;
  } catch (failure) {
    return await conclude(given, intent, reportUnsent(failure), undefined, !!lock.acquired);
  } finally {
    lock.release();
  }
}

/** Claims the intent, sends the call, and settles the intent. */
async function use(call: IntentCall, intent: Intent, fingerprint: string, attempts: number): Promise<Report> {
  const claiming = claimIntent(call, intent, fingerprint);
  const claim = await within(call.limits, claiming, storeFailure).catch(reportUnsent);
  if (!('record' in claim))
    return conclude(call, intent, { ...claim, attempts: attempts + claim.attempts }, claiming);

  const { record, history } = claim;
  const report = await send(withKey(call, record.key, record.createdAt), { history, attempts }).catch(
    async (mistake) => {
      await conclude(
        call,
        intent,
        reportUnsent(new Failure(IntentError, 'was malformed'), history),
        claiming,
      );
      throw mistake;
    },
  );
  return conclude(call, intent, report.held ? { ...report, failure: expiredFailure() } : report, claiming);
}

/** Records how the call ended, and gives its report with the outcome of the intent as a whole. Never throws. */
function conclude(
  call: IntentCall,
  intent: Intent,
  report: Report,
  claiming: Promise<Claim | Report> | undefined,
  queued = false,
): Promise<Report> {
  const settling = settle(intent, report, claiming, queued);
  return (
    within(call.limits, settling)
      .catch(() => withinGrace(settling))
      // The intent stays pending, which is safe: its next use sends the same key.
      .catch(() => withOtherUses(report, 'unknown'))
  );
}

async function settle(
  intent: Intent,
  report: Report,
  claiming: Promise<Claim | Report> | undefined,
  queued: boolean,
): Promise<Report> {
  // A claim goes on in the store even if the call has stopped waiting for it, or has reported its failure.
  const ended = await claiming?.catch(ignore);
  const claim = ended && 'record' in ended ? ended : undefined;
  // So a key may have been taken out of keeping by a claim that the report knows nothing of.
  const keepsKey = report.keepsKey || (!report.settled && !!claim?.history.keepsKey);
  return withOtherUses(report, await endUse(intent, { ...report, keepsKey, key: claim?.record.key, queued }));
}

/** A store is never given a secret, so its own words can be shown. */
function storeFailure(cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  const message = `was held back, as the store failed: ${membersOf(cause).message || 'see the cause'}`;
  return new Failure(IntentError, message.replace(/\.$/, ''), { reason: 'store', cause });
}
