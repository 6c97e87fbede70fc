import type { Call } from '../../core/call/call.js';
import type { History } from '../../core/outcome/ledger.js';
import type { Report } from '../../core/outcome/report.js';
import type { CheckResult } from '../../policy/next-step.js';

/**
 * The `reconcile` option as the settings hold it. It carries its own code, so that keys, intents and the outbox
 * import none, and a bundle without `withReconcile` has none.
 */
export interface Reconciler {
  readonly withinMs: number | undefined;
  covers(call: Pick<Call, 'method' | 'settings'>): boolean;
  /** Checks once, and adds the result to `history`. It never rejects. */
  check(call: Call, history: History, sinceDoubtMs: number): Promise<CheckReport>;
  runSteps(sendOnce: SendOnce): Promise<Report>;
}

export interface ReconcileSettings {
  reconcile?: Reconciler | undefined;
}

/** Unless the write was found, `failure` says what came of the check. */
export interface CheckReport extends Report {
  readonly result: CheckResult;
  /** The check threw, timed out or was aborted. */
  readonly hasFailed?: boolean;
}

/** Sends a write under a key that this call has not used yet, or under none. `attempts` have been made before. */
export type SendOnce = (attempts: number) => Promise<Sent>;

export interface Sent {
  /** With its key, and with its body as it was sent. */
  readonly call: Call;
  readonly report: Report;
  /** Set if the doubt did not end just now. It is negative if an attempt may still be in flight. */
  readonly sinceDoubtMs?: number;
  /** The caller gave the key, and perhaps to other calls too. They would not know of a new one. */
  readonly isOwnKey?: boolean;
  /** Runs once the call is done with this key. It never rejects. */
  end?(report: Report): Promise<Report>;
}

/** Returns `undefined` unless `reconcile` covers the call. */
export function reconcilerOf(call: Pick<Call, 'method' | 'settings'>): Reconciler | undefined {
  const { reconcile } = call.settings as ReconcileSettings;
  return reconcile?.covers(call) ? reconcile : undefined;
}

/** A covered write follows the rules of a POST. It is also retried while it is known not to be applied. */
export function withCoverage<Made extends Call>(call: Made): Made {
  if (!call.writes || !reconcilerOf(call)) return call;
  const { settings } = call;
  return {
    ...call,
    idempotent: false,
    settings: { ...settings, retry: { ...settings.retry, notApplied: true } },
  };
}
