import type { Ending, Way } from './senders.js';
import type { Step } from './server.js';

/** The same for every way of sending, or one for each. */
type ByWay<T> = T | { [way in Way]?: T };

export interface Round {
  /** How long after the round before. Below 0, the client's clock is set back. @default a minute */
  laterMs?: number;
  json?: object;
  /** An entry is given as long as a call may take, and not one flush alone. */
  waits?: boolean;
  play?: Step[];
  /** The requests of this round, with a letter for each key. */
  saw: ByWay<string>;
  /** How many times the write has taken effect so far. */
  applied: ByWay<number>;
  got: ByWay<Ending['got']>;
  kept: ByWay<string>;
  error?: ByWay<object>;
}

export interface Rule extends Round {
  rule: string;
  /** @default 'POST' */
  method?: string;
  options?: object;
  browser?: boolean;
  /** Its search shows a write `lagMs` after it was applied. `check` makes something else of what was found. */
  reconcile?: { within?: number; methods?: string[]; lagMs?: number; check?(found: object): unknown };
  /** An intent always has a key, so a rule for writes with none leaves it out. */
  ways?: Way[];
  /** The write is made again. A plain call has no such rounds: a second call is a second write. */
  again?: Round[];
}

export const DONE = { got: 'success', kept: { call: 'nothing', intent: 'done', entry: 'nothing' } };
export const IN_DOUBT = { got: 'unknown', kept: { call: 'nothing', intent: 'pending', entry: 'pending' } };
export const PARKED_IN_DOUBT = {
  got: 'unknown',
  kept: { call: 'nothing', intent: 'pending', entry: 'rejected' },
};
export const REFUSED = {
  got: 'not-applied',
  kept: { call: 'nothing', intent: 'nothing', entry: 'rejected' },
};
export const PUT_OFF = { got: 'not-applied', kept: { call: 'nothing', intent: 'nothing', entry: 'pending' } };

export const RETRIES = { retry: { limit: 3, baseDelay: 100, maxDelay: 100 } };

export const each = (cases: object, rule: (name: string, value) => Rule | Rule[]) =>
  Object.entries(cases).flatMap(([name, value]) => rule(name, value));
