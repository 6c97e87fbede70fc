import { IntentError, type Outcome } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { digest, randomId } from '../../base/ids.js';
import { membersOf } from '../../base/json.js';
import { checkLimits, createLimits, within } from '../../base/limits.js';
import { type Lines, takeTurn } from '../../base/mutex.js';
import { ignore } from '../../base/quietly.js';
import { expiredFailure } from '../../core/attempt.js';
import type { Answer, Call } from '../../core/call.js';
import { attemptUntilDone } from '../../core/retry.js';
import { foldOutcome } from '../../policy/outcome.js';
import type { IntentRecord, IntentStore, Store } from '../../stores/store.js';
import { attachKey, blameBody, keyPlaceOf, lastSendAt, sealForm } from '../keys/key.js';
import { reserveKey } from '../keys/reserve.js';
import { ownerOf } from './owner.js';
import { checkVersion, INTENT_VERSION, outcomeOfIntent, settleIntent } from './rules.js';

/** One call's dealings with its intent. */
interface Intent {
  readonly records: IntentStore;
  readonly owner: string;
  readonly name: string;
  /** An earlier call on this store object has not ended, and may yet send. */
  queued?: boolean;
  /** The record as this call wrote it. */
  claimed?: IntentRecord;
  /** The claim, which goes on in the store even if the call stops waiting for it. */
  claiming?: Promise<IntentRecord>;
}

/** How long a call that is aborted or out of time still waits to learn the state of its intent. */
const GRACE_MS = 50;

const linesByStore = new WeakMap<Store, Lines>();

/** Sends a call with the key of its intent, which is durable before the first byte leaves. */
export async function sendUnderIntent(
  call: Call,
  { store, name }: { store: Store; name: string },
): Promise<Answer> {
  const intent: Intent = { records: store.intents, owner: ownerOf(call.settings), name };
  const lines = linesByStore.get(store) ?? new Map();
  linesByStore.set(store, lines);
  const turn = takeTurn(lines, intent.owner + name);
  intent.queued = !!turn.ready;
  let replayed = false;
  try {
    if (call.request.body.form) await sealForm(call, true);
    const fingerprint = await within(call.limits, fingerprintOf(call), blameBody);
    if (turn.ready) await within(call.limits, turn.ready);
    intent.queued = false;
    intent.claiming = claim(call, intent, fingerprint);
    adopt(call, await within(call.limits, intent.claiming, blameStore));
    return await attemptUntilDone(call);
  } catch (failure) {
    replayed = failure instanceof Failure && failure.members.replayed === true;
    throw failure;
  } finally {
    call.outcome = await conclude(call, intent, replayed);
    turn.leave();
  }
}

function fingerprintOf({ request, settings }: Call): Promise<string> {
  const head = [request.method, request.url.href, keyPlaceOf(settings)];
  // `planKey` has refused streams.
  return digest([JSON.stringify(head), (request.body.payload ?? '') as BlobPart]);
}

/** Stores a new key or counts another use of the old one. Losing a race means looking again. */
async function claim(call: Call, intent: Intent, fingerprint: string): Promise<IntentRecord> {
  const { records, owner, name } = intent;
  for (;;) {
    const stored = await records.get(owner, name);
    if (stored) checkReuse(call, checkVersion(stored), fingerprint);
    const key = stored?.key ?? (call.settings.idempotency.reserve ? await reserveKey(call) : randomId());
    const next: IntentRecord = stored
      ? { ...stored, uses: stored.uses + 1 }
      : { version: INTENT_VERSION, name, key, fingerprint, state: 'pending', uses: 1, createdAt: Date.now() };
    checkLimits(call.limits);
    if (await records.swap(owner, name, stored, next)) {
      intent.claimed = next;
      return next;
    }
  }
}

function checkReuse(call: Call, stored: IntentRecord, fingerprint: string): void {
  call.key = stored.key;
  if (stored.fingerprint !== fingerprint) {
    const message = `was held back: intent "${stored.name}" is in use for another request. Use another name, or intents.forget()`;
    throw new Failure(IntentError, message, { reason: 'conflict' });
  }
  if (Date.now() >= lastSendAt(stored.createdAt, call.settings)) throw expiredFailure(call);
}

function adopt(call: Call, record: IntentRecord): void {
  attachKey(call, record.key);
  call.sendBy = () => lastSendAt(record.createdAt, call.settings);
  call.outcome = record.uses > 1 ? outcomeOfIntent(record) : 'not-applied';
  call.lost = call.outcome === 'unknown';
}

/** Records how the call ended, and gives the outcome of the intent as a whole. Never throws. */
function conclude(call: Call, intent: Intent, replayed: boolean): Promise<Outcome> {
  // The first send may have been applied. Without its key, the user would sign in again and pay twice.
  if (call.copyRefused) call.outcome = foldOutcome(call.outcome, 'doubt');
  const settling = settle(call, intent, replayed);
  return (
    within(call.limits, settling)
      .catch(() => within(createLimits([], 'deadline', GRACE_MS), settling))
      // The intent stays pending, which is safe: its next use sends the same key.
      .catch(() => (call.outcome === 'applied' ? 'applied' : 'unknown'))
  );
}

async function settle(call: Call, intent: Intent, replayed: boolean): Promise<Outcome> {
  const { records, owner, name } = intent;
  // Read now: a call that stops waiting for the store reports doubt, although it may have sent nothing.
  const ended = { outcome: call.outcome, replayed, queued: intent.queued };
  // The call has reported the claim's failure, or has stopped waiting for it.
  await intent.claiming?.catch(ignore);
  const use = { ...ended, key: intent.claimed?.key };
  for (;;) {
    const stored = await records.get(owner, name);
    const { next, outcome } = settleIntent(stored && checkVersion(stored), use);
    if (next === stored || (await records.swap(owner, name, stored, next))) return outcome;
  }
}

/** A store is never given a secret, so its own words can be shown. */
function blameStore(cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  const message = `was held back, as the store failed: ${membersOf(cause).message || 'see the cause'}`;
  return new Failure(IntentError, message.replace(/\.$/, ''), { reason: 'store', cause });
}
