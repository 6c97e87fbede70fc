import type { Outcome } from '../base/errors.js';
import { type Effect, type Evidence, effectOf, foldOutcome } from '../policy/outcome.js';
import { type CheckEvidence, effectOfCheck } from '../policy/reconcile.js';

/** What is known of a write. */
export interface History {
  readonly outcome: Outcome;
  /** An attempt may have reached the server and gone unanswered. */
  readonly lost: boolean;
  /**
   * It was refused in a browser, where the refusal may have answered a hidden copy. Whoever sends the same
   * request again must keep its key.
   */
  readonly keepsKey: boolean;
}

/** What a ledger knows, earlier uses included. */
export interface Findings extends History {
  /** No use of the key was applied: the server replayed a refusal, or a check was believed to find nothing. */
  readonly settled: boolean;
  /** That refusal is the one for which the key was kept. It is old news, so the write goes on under a new key. */
  readonly needsNewKey: boolean;
}

export const FIRST_USE: History = { outcome: 'not-applied', lost: false, keepsKey: false };

/** The caller's own key may have been used anywhere, although no attempt is known to be lost. */
export const UNKNOWN_USE: History = { ...FIRST_USE, outcome: 'unknown' };

/** The history of a write of which a store has kept the outcome. */
export function storedHistory(outcome: Outcome, keepsKey = false): History {
  return { outcome, lost: outcome === 'unknown', keepsKey };
}

/** Takes in the outcome of other calls that hold the same key. The one that claims more prevails. */
export function withOtherUses<Own extends History>(own: Own, others: Outcome): Own {
  const effect = ({ applied: 'applied', unknown: 'doubt', 'not-applied': 'none' } as const)[others];
  return { ...own, outcome: foldOutcome(own.outcome, effect) };
}

/** The one place where attempts are added up to an outcome. */
export class Ledger {
  readonly #earlier: History;
  #outcome: Outcome;
  #lost: boolean;
  #keepsKey: boolean;
  /** Of the last attempt that told us anything. */
  #effect: Effect | undefined;
  /** A 303's target refused the credentials. If it is a login URL, it may well welcome the renewed ones. */
  #sentToLogin = false;

  constructor(earlier: History) {
    this.#earlier = earlier;
    this.#outcome = earlier.outcome;
    this.#lost = earlier.lost;
    this.#keepsKey = earlier.keepsKey;
  }

  /** An answer that the call resolves to. A 303 that the caller wanted as it is has no target to prove it. */
  recordAnswer(status: number): void {
    this.#fold(status === 303 ? 'doubt' : 'applied');
  }

  /** Any other attempt that may have reached the server. */
  record(evidence: Evidence): void {
    const effect = effectOf(evidence);
    this.#sentToLogin ||= evidence.seeOther && evidence.unauthorized;
    this.#fold(effect);
    this.#lost ||= (effect === 'doubt' && !evidence.running) || effect === 'applied';
  }

  /** What `reconcile.check` said. Once a write is known to be missing, no attempt at it is lost any more. */
  recordCheck(evidence: CheckEvidence): void {
    const effect = effectOfCheck(evidence);
    if (effect === 'none' || this.#outcome === 'applied') return;
    this.#fold(effect);
    this.#lost &&= effect !== 'settled';
  }

  get findings(): Findings {
    const settled = this.#effect === 'settled';
    // This doubt does not stick: had the first request been applied, the renewed one would get its replay.
    const outcome = foldOutcome(this.#outcome, this.#effect === 'copy-unauthorized' ? 'doubt' : 'none');
    const needsNewKey = settled && this.#earlier.keepsKey && outcome === 'not-applied';
    return { outcome, lost: this.#lost, keepsKey: this.#keepsKey, settled, needsNewKey };
  }

  #fold(effect: Effect): void {
    this.#effect = effect;
    this.#outcome = foldOutcome(this.#outcome, this.#sentToLogin ? 'doubt' : effect);
    this.#keepsKey = effect === 'copy-refused' || (this.#keepsKey && effect !== 'settled');
  }
}
