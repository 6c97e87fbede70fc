import type { Part, PartOf } from '../../core/options/part.js';
import { RECONCILE_OPTION } from './options.js';

const part: PartOf<object> = {
  name: 'withReconcile',
  options: { reconcile: RECONCILE_OPTION },
  provides: {},
};

/** Adds the `reconcile` option to a lite client. */
export const withReconcile: Part = part;
