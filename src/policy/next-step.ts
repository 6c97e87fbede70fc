import type { Outcome } from '../base/errors.js';
import { type Backoff, backoffMs, pollDelayMs } from './decide.js';

// What to do next with a write. A call, an intent, an outbox entry and an upload all follow this.

/** How a send ended. A send is one attempt with its retries. */
export type SendResult =
  | 'success'
  /** The write was applied, but the body of its response is lost. */
  | 'truncated'
  | 'transient'
  /** The server says that an earlier request with this key is still running. */
  | 'busy'
  /** Something other than the API stopped it, such as a captive portal, a redirect or `auth`. */
  | 'blocked'
  /** The user's own code threw, as in `onDelivered`. */
  | 'threw'
  | 'rejected'
  /** It was rejected, and a replay could end an earlier doubt or return the whole rejection. */
  | 'replayable'
  /** The server replayed a rejection that belongs to an earlier use of the key. */
  | 'superseded'
  /** The server stored a 5xx as its only response to this key. */
  | 'stored-failure'
  /** An upload may have finished, and the server no longer has it. */
  | 'vanished';

/** How a check ended. It is `'early'` if it settled nothing and began before `within` had passed. */
export type CheckResult = 'found' | 'missing' | 'early' | 'inconclusive';

/** What is known about a write. */
export interface Write {
  readonly outcome: Outcome;
  /** It can be repeated with no key. A PUT or DELETE that `reconcile` covers cannot. */
  readonly idempotent: boolean;
  /** For how much longer its key may be sent. It is `undefined` if the write has no key. */
  readonly keyTimeLeftMs: number | undefined;
  /** It is an outbox entry, which outlasts its failures. A call ends once its retries are used up. */
  readonly isStored: boolean;
  /** `reconcile` covers it. */
  readonly canCheck: boolean;
  readonly withinMs?: number | undefined;
  /** A later entry waits for it. */
  readonly isInLane?: boolean;
  /** A success will do even if its body is lost. */
  readonly needsNoBody?: boolean;

  /** Both are `undefined` at first, and again after a wait in the store. */
  readonly lastSend?: SendResult | undefined;
  readonly lastCheck?: CheckResult | undefined;
  /** What is left of the wait that the server asked for. */
  readonly askedMs?: number | undefined;
  /** The time since its last attempt in doubt can have ended. It is negative if one may still be in flight. */
  readonly sinceDoubtMs?: number | undefined;
  /** How many checks it has had. It is set from the moment when only a check can settle the write. */
  readonly checks?: number | undefined;
  readonly hasAskedForReplay?: boolean;
  /** The server has been `'busy'` for longer than any request runs, so it means an ordinary conflict. */
  readonly isBusyTooLong?: boolean;

  readonly backoff: Backoff;
  /** The backoff doubles with each. */
  readonly attempts: number;
  readonly attemptsLeft: number;
  /** The next check or send must start within this time. */
  readonly timeLeftMs: number;
}

export type WriteStep =
  | { readonly action: 'send' }
  | { readonly action: 'check' }
  /** The write is known to be missing, so it starts again. A write that had no key still has none. */
  | { readonly action: 'send-under-new-key'; readonly delayMs: number }
  | { readonly action: 'wait'; readonly delayMs: number; readonly reason: WaitReason }
  | { readonly action: 'finish' }
  | { readonly action: 'give-up'; readonly reason: GiveUpReason };

export type WaitReason = 'backoff' | 'next-check' | 'late-attempt';
export type GiveUpReason = 'rejected' | 'expired' | 'unconfirmed' | 'exhausted';

/** `random` is in [0, 1). */
export function nextStep(write: Write, random: number): WriteStep {
  const { outcome, lastSend, lastCheck, canCheck } = write;
  if (lastSend === 'success' || lastCheck === 'found') return { action: 'finish' };
  if (lastSend === 'truncated' && (write.needsNoBody || !canGetBodyAgain(write))) return { action: 'finish' };
  if (lastSend === 'superseded') return { action: 'send-under-new-key', delayMs: 0 };
  if (lastCheck === 'missing') return planNewWrite(write, random);
  if (outcome === 'not-applied' || canReplay(write)) return planSend(write, random);
  if (canCheck) return planCheck(write, random);
  return giveUp((write.keyTimeLeftMs ?? Infinity) <= 0 ? 'expired' : 'unconfirmed');
}

/** Whether an attempt in doubt could land after the next entry in its lane, and `within` says for how long. */
export function mayLandLate({ isInLane, keyTimeLeftMs, withinMs }: Write): boolean {
  return !!isInLane && keyTimeLeftMs === undefined && Number.isFinite(withinMs);
}

function canGetBodyAgain({ idempotent, keyTimeLeftMs, canCheck }: Write): boolean {
  return idempotent || keyTimeLeftMs !== undefined || canCheck;
}

/** Whether sending the write again as it is would be safe, and could tell what became of it. */
function canReplay(write: Write): boolean {
  const { keyTimeLeftMs, lastSend } = write;
  if (write.checks !== undefined) return false;
  if (keyTimeLeftMs === undefined) return write.idempotent;
  if (!write.canCheck || !lastSend) return keyTimeLeftMs > 0;
  // A check can start now, so do not wait for a retry that the key would not live to see.
  return lastSend !== 'stored-failure' && keyTimeLeftMs > retryDelayMs(write, 1);
}

function planSend(write: Write, random: number): WriteStep {
  const { outcome, lastSend, attemptsLeft, withinMs = 0, sinceDoubtMs = 0 } = write;
  if (lastSend === 'vanished') return giveUp('unconfirmed');
  if (lastSend === 'replayable' && write.isStored && !write.hasAskedForReplay && attemptsLeft > 0)
    return { action: 'send' };
  if (isRejection(lastSend) || (lastSend === 'busy' && write.isBusyTooLong)) return giveUp('rejected');
  if (attemptsLeft <= 0 || (lastSend && !write.isStored)) return giveUp('exhausted');

  const delayMs = lastSend ? retryDelayMs(write, random) : 0;
  const landsWithinMs = outcome !== 'not-applied' && mayLandLate(write) ? withinMs - sinceDoubtMs : 0;
  if (landsWithinMs > 0) return wait(Math.max(delayMs, landsWithinMs), 'late-attempt');
  return lastSend ? wait(delayMs, 'backoff') : { action: 'send' };
}

export function isRejection(result: SendResult | undefined): boolean {
  return result === 'rejected' || result === 'replayable' || result === 'stored-failure';
}

/** Checks go on until the deadline, so even a `retry.baseDelay` of 0 must not make them spin. */
const SHORTEST_CHECK_DELAY_MS = 20;

function planCheck(write: Write, random: number): WriteStep {
  const { lastCheck, checks = 0, timeLeftMs, withinMs = 0, sinceDoubtMs = 0 } = write;
  if (write.lastSend === 'threw') return wait(retryDelayMs(write, random), 'backoff');
  if (!lastCheck) return timeLeftMs > 0 ? { action: 'check' } : giveUp('unconfirmed');
  // A caller waits for the data of an applied write only until that should have appeared.
  if (lastCheck === 'inconclusive' && write.outcome === 'applied' && !write.isStored)
    return giveUp('unconfirmed');

  const pollMs = pollDelayMs(backoffMs(checks, write.backoff, random), undefined, timeLeftMs);
  // One check comes as soon as "not found" can be believed. A timer may fire up to a millisecond early.
  const untilBelievedMs = lastCheck === 'early' ? withinMs - sinceDoubtMs + 1 : Infinity;
  const delayMs = Math.min(untilBelievedMs, Math.max(pollMs, SHORTEST_CHECK_DELAY_MS));
  return delayMs < timeLeftMs ? wait(delayMs, 'next-check') : giveUp('unconfirmed');
}

function planNewWrite(write: Write, random: number): WriteStep {
  const { lastSend } = write;
  // A stored 5xx does not recur under a new key.
  const isTransient = lastSend === 'transient' || lastSend === 'busy' || lastSend === 'stored-failure';
  if (!isTransient && !write.isStored) return giveUp('rejected');
  const delayMs = lastSend ? retryDelayMs(write, random) : 0;
  const mayResend = write.attemptsLeft > 0 && delayMs < write.timeLeftMs;
  return mayResend ? { action: 'send-under-new-key', delayMs } : giveUp('exhausted');
}

function retryDelayMs({ attempts, checks = 0, askedMs = 0, backoff }: Write, random: number): number {
  return Math.max(1, askedMs, backoffMs(attempts + checks, backoff, random));
}

/** At least 1 ms, so that the flush that sent an entry does not find it due again. */
function wait(delayMs: number, reason: WaitReason): WriteStep {
  return { action: 'wait', delayMs: Math.max(1, delayMs), reason };
}

function giveUp(reason: GiveUpReason): WriteStep {
  return { action: 'give-up', reason };
}
