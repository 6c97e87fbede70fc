import { IntentError, type Outcome } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { digest, randomId } from '../../base/ids.js';
import { checkLimits } from '../../base/limits.js';
import type { Call } from '../../core/call/call.js';
import { FIRST_USE, type History, storedHistory } from '../../core/outcome/ledger.js';
import { KEY_EXPIRED, type Report, reportUnsent } from '../../core/outcome/report.js';
import { firstUseOfKeptKey, type KeyAge, keyTimeLeftMs, lastSendOf } from '../../policy/key-age.js';
import type { IntentRecord, IntentStore } from '../../stores/store.js';
import { keyPlaceOf } from '../keys/attach.js';
import { type KeySettings, retentionOf } from '../keys/options.js';
import { reserveKey } from '../keys/reserve.js';
import {
  checkVersion,
  INTENT_VERSION,
  isRejected,
  outcomeOfIntent,
  settleIntent,
  type Use,
} from './rules.js';

/** Where one intent is kept. */
export interface Intent {
  readonly records: IntentStore;
  readonly owner: string;
  readonly name: string;
}

/** A use of an intent that is now stored, and what was known before it. */
export interface IntentClaim {
  readonly record: IntentRecord;
  readonly history: History;
}

/** What makes two requests the same. Stored intents hold these, so a change is a new format version. */
export function fingerprintOf({ request, settings }: Call<KeySettings>): Promise<string> {
  const head = [request.method, request.url.href, keyPlaceOf(settings)];
  // A call under an intent cannot have a stream body.
  return digest([JSON.stringify(head), (request.body.payload ?? '') as BlobPart]);
}

/** The store does not say when others sent an intent's key. One may have begun an attempt just before it expired. */
export function lastUseEndsAt({ settings }: Call<KeySettings>, firstUsedAt: number): number {
  const attemptMs = Math.min(settings.timeout, settings.deadline);
  return lastSendOf({ firstUsedAt, retentionMs: retentionOf(settings) }) + attemptMs;
}

export function conflictFailure(name: string): Failure {
  const message = `was held back: intent "${name}" is in use for another request. Use another name, or intents.forget()`;
  return new Failure(IntentError, message, { reason: 'conflict' });
}

export function expiredFailure(): Failure {
  return new Failure(IntentError, KEY_EXPIRED, { reason: 'expired' });
}

/**
 * Stores a new key or counts another use of the old one. After a lost race it reads the store again. If the
 * call must not be sent, it resolves to the report that the call ends with.
 */
export async function claimIntent(
  call: Call<KeySettings>,
  intent: Intent,
  fingerprint: string,
  { evenIfExpired = false } = {},
): Promise<IntentClaim | Report> {
  const { records, owner, name } = intent;
  for (;;) {
    const stored = await records.get(owner, name);
    const isFree = !stored || (isRejected(checkVersion(stored)) && !keepsKeyFor(call, stored, fingerprint));
    const claim = isFree
      ? await firstUse(call, name, fingerprint)
      : nextUse(call, stored, fingerprint, evenIfExpired);
    if (!('record' in claim)) return claim;
    checkLimits(call.limits);
    if (await records.swap(owner, name, stored, claim.record)) return claim;
  }
}

/** Stores how a use has ended, and resolves to the outcome of the intent's other uses. */
export async function endUse({ records, owner, name }: Intent, use: Use): Promise<Outcome> {
  for (;;) {
    const stored = await records.get(owner, name);
    const { next, others } = settleIntent(stored && checkVersion(stored), use);
    if (next === stored || (await records.swap(owner, name, stored, next))) return others;
  }
}

/** Whether this request reuses the key that was kept after its rejection. An expired reserved key is not. */
function keepsKeyFor(
  { idempotent, settings }: Call<KeySettings>,
  rejected: IntentRecord,
  fingerprint: string,
): boolean {
  const age: KeyAge = { idempotent, firstUsedAt: rejected.createdAt, retentionMs: retentionOf(settings) };
  return (
    rejected.fingerprint === fingerprint &&
    !(settings.idempotency.reserve && keyTimeLeftMs(age, Date.now()) <= 0)
  );
}

async function firstUse(
  call: Call<KeySettings>,
  name: string,
  fingerprint: string,
): Promise<IntentClaim | Report> {
  const key = call.settings.idempotency.reserve ? await reserveKey(call) : randomId();
  if (typeof key !== 'string') return key;
  return {
    record: {
      version: INTENT_VERSION,
      name,
      key,
      fingerprint,
      state: 'pending',
      uses: 1,
      createdAt: Date.now(),
    },
    history: FIRST_USE,
  };
}

function nextUse(
  { idempotent, settings }: Call<KeySettings>,
  stored: IntentRecord,
  fingerprint: string,
  evenIfExpired: boolean,
): IntentClaim | Report {
  const history = storedHistory(outcomeOfIntent(stored), isRejected(stored));
  if (stored.fingerprint !== fingerprint)
    return reportUnsent(conflictFailure(stored.name), FIRST_USE, stored.key);
  const age: KeyAge = { idempotent, firstUsedAt: stored.createdAt, retentionMs: retentionOf(settings) };
  const now = Date.now();
  if (!evenIfExpired && !history.keepsKey && keyTimeLeftMs(age, now) <= 0)
    return reportUnsent(expiredFailure(), FIRST_USE, stored.key);
  const createdAt = history.keepsKey ? firstUseOfKeptKey(age, now) : stored.createdAt;
  return { record: { ...stored, uses: stored.uses + 1, createdAt }, history };
}
