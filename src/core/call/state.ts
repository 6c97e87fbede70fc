import type { HeaderChanges } from '../../http/request/headers.js';
import type { Outgoing } from '../../http/request/request.js';
import type { ResponseHead } from '../../http/transport.js';
import type { Retry } from '../../policy/decide.js';
import { type KeyAge, keyTimeLeftMs } from '../../policy/key-age.js';
import type { Ledger } from '../outcome/ledger.js';
import type { Report, Verdict } from '../outcome/report.js';
import type { Admission, Authenticator, Call } from './call.js';
import type { Guard } from './guard.js';

/** What a call carries from one attempt to the next. */
export interface CallState {
  readonly call: Call;
  readonly ledger: Ledger;
  readonly guard: Guard | undefined;
  readonly admission: Admission | undefined;
  readonly authenticator: Authenticator | undefined;

  /** What the next attempt sends. After a 303, that only fetches the write's result. */
  request: Outgoing;
  /** The 303 that the write got, if any. */
  seeOther?: ResponseHead | undefined;
  attempts: number;
  /** The last attempt, if it failed. */
  verdict?: Verdict | undefined;
  keyFirstUsedAt: number | undefined;
  credentials?: HeaderChanges;
  /** Credentials are renewed at most once. */
  renewal?: 'due' | 'done';
  /** The retries that count towards `retry.limit`. */
  retries: number;
  /** What the latest retry used up. */
  retryCost?: Retry['cost'];
}

/** The report that the call would end with now. */
export function reportOf(state: CallState, end?: Pick<Report, 'success' | 'failure' | 'held'>): Report {
  const { call, ledger, attempts, keyFirstUsedAt, verdict, seeOther } = state;
  const facts = { attempts, method: call.method, key: call.key?.value, keyFirstUsedAt, verdict, seeOther };
  return Object.assign(ledger.findings, facts, end);
}

/** A key has no age before its first use. It has none after a 303 either, whose target is fetched without it. */
export function keyAgeOf({ call, request, keyFirstUsedAt: firstUsedAt }: CallState): KeyAge | undefined {
  const { key, method, idempotent } = call;
  if (!key || firstUsedAt === undefined || request.method !== method) return undefined;
  return { idempotent, firstUsedAt, retentionMs: key.retentionMs };
}

export function keyTimeLeftOf(state: CallState): number {
  const age = keyAgeOf(state);
  return age ? keyTimeLeftMs(age, Date.now()) : Infinity;
}
