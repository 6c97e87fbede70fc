// The types that the engine and its parts share.
import type { ProblemError } from '../../base/errors.js';
import type { Limits } from '../../base/limits.js';
import { type HeaderChanges, type HeaderMap, resolveHeaders } from '../../http/request/headers.js';
import type { Outgoing } from '../../http/request/request.js';
import type { Transport } from '../../http/transport.js';
import type { Situation } from '../../policy/decide.js';
import type { Reception } from '../attempt/reception.js';
import { expectsJson } from '../options/call-options.js';
import type { ResolvedOptions } from '../options/settings.js';
import type { Report, Settlement, Verdict } from '../outcome/report.js';
import type { AttemptEvent, Context } from './hooks.js';

/** What the caller asked for. It never changes: a step that adds to it, such as a key, makes a copy. */
export interface Call<Full extends Settings = Settings> {
  /** Made on first use, since most calls never need one. */
  readonly id: () => string;
  /** Its default time limits include the time to upload its body. */
  readonly settings: Full;
  readonly context: Context;
  readonly method: string;
  readonly route: string;
  /** The URL that the caller asked for. A key or a redirect may change the one in `request`. */
  readonly url: URL;
  readonly writes: boolean;
  /** Sending it twice has the effect of sending it once. */
  readonly idempotent: boolean;
  /** Its signals and its deadline. */
  readonly limits: Limits;
  readonly request: Outgoing;
  /** The idempotency key that `request` carries. */
  readonly key: Key | undefined;
}

export interface Key {
  readonly value: string;
  /** When it may first have reached the server, in epoch milliseconds. By default, with the first attempt. */
  readonly firstUsedAt: number | undefined;
  readonly retentionMs: number;
  /** The caller's rule for whether a failure means that the key's first request is still running. */
  readonly inProgress: ((error: ProblemError) => unknown) | undefined;
}

export interface Settings extends ResolvedOptions {
  readonly parts: Slots;
  /** This is not an option. The outbox sets it for the calls of an entry. */
  entryId?: string;
  /** Not an option either. `toFetch` sets it, since an SDK needs all of an error, also one that `isRefusal` finds. */
  readsErrorsWhole?: boolean;
}

/** Sends a whole call, or one attempt. Given a call that is already aborted, it sends nothing. */
export type Work<Made extends Call = Call> = (call: Made) => Promise<Report>;

/** Where parts plug into the engine. Each slot has one part, so the order of `use` cannot matter. */
export interface Slots {
  /** For a call with no `transport` option. */
  readonly transport: Transport;
  /** Runs `step` until it returns a report. The step does all deciding and waiting. */
  repeat(step: () => Promise<Report | 'again'>): Promise<Report>;
  /** Returns `undefined` for a call that has no credentials. */
  authenticate(call: Call): Authenticator | undefined;

  /** The plugins. `attempt` is counted from 1. */
  aroundCall?(call: Call, work: Work): Promise<Settlement>;
  aroundAttempt?(call: Call, work: Work, attempt: number): Promise<Report>;
  /** Wraps all attempts and checks of a call, inside the plugins. */
  aroundSend?(call: Call, work: Work): Promise<Report>;
  /** The rate limits. */
  admit?(call: Call): Admission;
  /** Adds progress and `idleTimeout` to a transport. */
  monitor?(call: Call, transport: Transport): Transport;
  /** Returns the data for `as: 'stream'`. @throws Failure */
  receiveStream?(call: Call, reception: Reception): Promise<unknown>;
}

/** Where the attempts of one call get their credentials. */
export interface Authenticator {
  /** `renew` means that the server rejected the last ones. @throws Failure */
  credentials(call: Call, renew: boolean): Promise<HeaderChanges>;
  release(): void;
}

/** Makes one call wait for the others: in the rate-limit queue, and for one of `maxInFlight` slots. */
export interface Admission {
  /** Each wait throws a `Failure` if the call is aborted. */
  waitForFirstTurn(): Promise<unknown> | undefined;
  /** Resolves to `false` if the turn cannot come before the deadline. */
  waitForNextTurn(): Promise<boolean>;
  takeSlot(call: Call): Promise<void> | undefined;
  freeSlot(): void;
  recordSuccess(): void;
  /** Returns the situation, with what the other calls show about it. */
  recordFailure(verdict: Verdict, situation: Situation): Situation;
  release(): void;
}

/** `idempotencyKey` is for a key that the call got later, as under an intent. */
export function eventOf(call: Call, attempt: number, idempotencyKey = call.key?.value): AttemptEvent {
  const { method, route, context, settings } = call;
  const { scope, entryId } = settings;
  return { id: call.id(), method, route, context, scope, entryId, idempotencyKey, attempt };
}

/** The headers of one of a call's requests. Credentials never leave the origin. */
export function headersOf({ settings }: Call, request: Outgoing, credentials?: HeaderChanges): HeaderMap {
  const accept = expectsJson(settings) ? 'application/json, application/problem+json' : '*/*';
  const defaults = { accept, 'content-type': request.body.type };
  return resolveHeaders(defaults, request.headers, request.leftOrigin ? undefined : credentials);
}
