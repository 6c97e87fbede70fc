import * as is from '../../base/checks.js';
import { isObject } from '../../base/json.js';
import type { Option } from '../../base/option-table.js';
import type { Part, PartOf } from '../../core/options/part.js';
import type { Reconciler } from '../writes/reconciler.js';
import { runSteps } from '../writes/run-steps.js';
import { checkWrite, isMadeByCheck } from './check.js';
import type { Reconcile } from './options.js';

const RULES: is.Rules<Reconcile> = {
  within: is.amount,
  methods: ['an array of methods', (value) => Array.isArray(value) && value.every(is.token[1])],
  check: is.callback,
};

const reconcile: Option<Reconcile | false, Reconciler | undefined> = {
  rule: ['false or an object', (value) => value === false || isObject(value)],
  merge(_, given, isCall) {
    if (!given) return undefined;
    is.check('reconcile.check', given.check, is.callback);
    const { within, methods = ['POST', 'PATCH'] } = is.checkAll('reconcile.', given, RULES);
    const covered = methods.map((method) => method.toUpperCase());
    const own = { within, check: given.check.bind(given) };
    return {
      withinMs: within,
      covers: ({ method, settings }) => (isCall || covered.includes(method)) && !isMadeByCheck(settings),
      check: (call, history, sinceDoubtMs) => checkWrite(own, call, history, sinceDoubtMs),
      runSteps,
    };
  },
};

const part: PartOf<object> = { name: 'withReconcile', options: { reconcile }, provides: {} };

/** Adds the `reconcile` option to a lite client. */
export const withReconcile: Part = part;
