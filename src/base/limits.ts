import { AbortError, TimeoutError } from './errors.js';
import { Failure, type ToFailure } from './failure.js';
import { membersOf } from './json.js';
import type { Awaitable } from './types.js';

/** An `AbortSignal` or a `Canceller`. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener?(type: 'abort', listener: (this: Signal) => void): void;
  removeEventListener?(type: 'abort', listener: (this: Signal) => void): void;
}

/** What can end a step early. */
export interface Limits {
  readonly signals: readonly Signal[];
  /** On the clock of `performance.now()`, which nobody can set back. */
  readonly endsAt: number;
  /** The failure for running past `endsAt`. */
  overrun(): Failure;
}

export function createLimits(signals: readonly Signal[], option: 'timeout' | 'deadline', ms: number): Limits {
  const overrun = (): Failure => {
    const failure = new Failure(TimeoutError, `timed out at its ${option} of ${ms} ms`);
    failure.transient = option === 'timeout';
    return failure;
  };
  return { signals, endsAt: performance.now() + ms, overrun };
}

/** The limits of one attempt or check: its `timeout`, or the call's deadline if that comes first. */
export function attemptLimits(call: Limits, timeoutMs: number): Limits {
  const own = createLimits(call.signals, 'timeout', timeoutMs);
  return own.endsAt < call.endsAt ? own : call;
}

/** Keeps a step from starting once it is too late. */
export function checkLimits(limits: Limits): void {
  checkSignals(limits);
  if (performance.now() >= limits.endsAt) throw limits.overrun();
}

export function checkSignals({ signals }: Limits): void {
  const aborted = signals.find(isAborted);
  if (aborted) throw abortFailure(aborted.reason);
}

const isAborted = (signal: Signal): boolean => signal.aborted;

/** Waits for `work`, but not past the limits. However it ends, it leaves no timer or listener. */
export function within<T>(limits: Limits, work: Awaitable<T>, toFailure?: ToFailure): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopTimer = startTimer(limits.endsAt - performance.now(), () => fail(limits.overrun()));
    const stopListening = onAbort(limits.signals, (reason) => fail(abortFailure(reason)));
    const stop = (): void => {
      stopTimer();
      stopListening();
    };
    const fail = (failure: unknown): void => {
      stop();
      reject(failure);
    };
    Promise.resolve(work).then(
      (value) => {
        stop();
        resolve(value);
      },
      (cause) => fail(toFailure ? toFailure(cause) : cause),
    );
    const aborted = limits.signals.find(isAborted);
    if (aborted) fail(abortFailure(aborted.reason));
  });
}

/** How long a call that is aborted or out of time still waits for work that is about to end. */
const GRACE_MS = 50;

export function withinGrace<T>(work: Promise<T>): Promise<T> {
  return within(createLimits([], 'deadline', GRACE_MS), work);
}

export async function sleep(limits: Limits, ms: number): Promise<void> {
  let stopTimer!: () => void;
  await within(limits, new Promise<void>((resolve) => (stopTimer = startTimer(ms, resolve)))).finally(
    stopTimer,
  );
}

function abortFailure(cause: unknown): Failure {
  return cause instanceof Failure ? cause : new Failure(AbortError, 'was aborted', { cause });
}

/** Whether a step ran out of time: by one of our limits, or by the caller's `AbortSignal.timeout`. */
export function isTimeout(reason: unknown): boolean {
  if (!(reason instanceof Failure)) return false;
  return reason.type === TimeoutError || membersOf(reason.members.cause).name === 'TimeoutError';
}

/** A longer `setTimeout` fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A timer of any length. Returns the function that stops it. */
export function startTimer(ms: number, fire: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const arm = (leftMs: number): void => {
    timer =
      leftMs > LONGEST_TIMER_MS
        ? setTimeout(arm, LONGEST_TIMER_MS, leftMs - LONGEST_TIMER_MS)
        : setTimeout(fire, Math.max(0, Math.ceil(leftMs)));
  };
  arm(ms);
  return () => clearTimeout(timer);
}

type AbortListener = (reason: unknown) => void;

/** All calls on a signal share one real listener, since Node warns of a leak at the eleventh. */
const listeners = new WeakMap<Signal, Set<AbortListener>>();

function listenersOf(signal: Signal): Set<AbortListener> {
  // Short-lived keys in a WeakMap are slow to garbage collect.
  if (signal instanceof Canceller) return signal.listeners;
  const known = listeners.get(signal) ?? new Set();
  listeners.set(signal, known);
  return known;
}

function relayAbort(this: Signal): void {
  for (const listener of listenersOf(this)) listener(this.reason);
}

/** Returns the function that stops listening. */
export function onAbort(signals: readonly Signal[], listener: AbortListener): () => void {
  for (const signal of signals) {
    listenersOf(signal).add(listener);
    signal.addEventListener?.('abort', relayAbort);
  }
  return () => {
    for (const signal of signals) {
      const remaining = listenersOf(signal);
      remaining.delete(listener);
      if (!remaining.size) signal.removeEventListener?.('abort', relayAbort);
    }
  };
}

/** A signal that ends steps with a failure of our own. On Node, an `AbortSignal` costs a fifth of a call. */
export class Canceller implements Signal {
  aborted = false;
  reason: Failure | undefined;
  readonly listeners = new Set<AbortListener>();

  cancel(failure: Failure): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = failure;
    relayAbort.call(this);
  }
}
