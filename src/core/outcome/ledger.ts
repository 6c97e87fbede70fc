import type { Outcome } from '../../base/errors.js';
import {
  type CheckEvidence,
  type Effect,
  type Evidence,
  effectOf,
  effectOfCheck,
  foldOutcome,
} from '../../policy/outcome.js';

/** What is known of a write from the attempts so far. */
export interface History {
  readonly outcome: Outcome;
  /** An attempt may have reached the server and got no response. */
  readonly lost: boolean;
  /**
   * The write was rejected in a browser. Browsers resend some requests unseen, so the rejection may be for a
   * copy of a request that was applied. Whoever sends the same request again must use the same key.
   */
  readonly keepsKey: boolean;
}

/** What a ledger concludes from its own call and from earlier uses of the key. */
export interface Findings extends History {
  /** No use of the key was applied: the server replayed a rejection, or a check found nothing after `within`. */
  readonly ruledOut: boolean;
  /**
   * The key was kept after a rejection, and the server has replayed that rejection. It is the response to the
   * earlier call and not to this one, so the write is sent under a new key.
   */
  readonly needsNewKey: boolean;
}

export const FIRST_USE: History = { outcome: 'not-applied', lost: false, keepsKey: false };

/** The history of a key that the caller gave, which other calls may have sent before. */
export const UNKNOWN_USE: History = { ...FIRST_USE, outcome: 'unknown' };

/** The history of a write whose outcome was stored. */
export function storedHistory(outcome: Outcome, keepsKey = false): History {
  return { outcome, lost: outcome === 'unknown', keepsKey };
}

/** Adds the outcome of other calls under the same key: `'applied'` outranks `'unknown'`, and that `'not-applied'`. */
export function withOtherUses<Own extends History>(own: Own, others: Outcome): Own {
  const effect = ({ applied: 'applied', unknown: 'doubt', 'not-applied': 'none' } as const)[others];
  return { ...own, outcome: foldOutcome(own.outcome, effect) };
}

/** The one place where attempts and checks are added up to an outcome. */
export class Ledger {
  readonly #earlier: History;
  #outcome: Outcome;
  #lost: boolean;
  #keepsKey: boolean;
  /** The effect of the last attempt or check that was recorded. */
  #effect: Effect | undefined;
  /** A 303's target rejected the credentials. It may be a login URL, so its later success proves no write. */
  #sentToLogin = false;

  constructor(earlier: History) {
    this.#earlier = earlier;
    this.#outcome = earlier.outcome;
    this.#lost = earlier.lost;
    this.#keepsKey = earlier.keepsKey;
  }

  /** Records the response that the call resolves to. A 303 that was not followed does not prove the write. */
  recordSuccess(status: number): void {
    this.#fold(status === 303 ? 'doubt' : 'applied');
  }

  /** Records a failed attempt that may have reached the server. */
  record(evidence: Evidence): void {
    const effect = effectOf(evidence);
    this.#sentToLogin ||= evidence.seeOther && evidence.unauthorized;
    this.#fold(effect);
    this.#lost ||= (effect === 'doubt' && !evidence.running) || effect === 'applied';
  }

  /** Records what `reconcile.check` said. Once a write is known to be missing, no attempt at it is lost any more. */
  recordCheck(evidence: CheckEvidence): void {
    const effect = effectOfCheck(evidence);
    if (effect === 'none' || this.#outcome === 'applied') return;
    this.#fold(effect);
    this.#lost &&= effect !== 'ruled-out';
  }

  get findings(): Findings {
    const ruledOut = this.#effect === 'ruled-out';
    // A 401 to a hidden copy is doubt only until the next attempt, which gets a replay if the write was applied.
    const outcome = foldOutcome(this.#outcome, this.#effect === 'copy-unauthorized' ? 'doubt' : 'none');
    const needsNewKey = ruledOut && this.#earlier.keepsKey && outcome === 'not-applied';
    return { outcome, lost: this.#lost, keepsKey: this.#keepsKey, ruledOut, needsNewKey };
  }

  #fold(effect: Effect): void {
    this.#effect = effect;
    this.#outcome = foldOutcome(this.#outcome, this.#sentToLogin ? 'doubt' : effect);
    this.#keepsKey = effect === 'copy-rejected' || (this.#keepsKey && effect !== 'ruled-out');
  }
}
