import * as is from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import type { OptionTable } from '../../base/option-table.js';
import type { Slots } from '../../core/call/call.js';
import type { Plugin } from '../../core/call/hooks.js';
import type { Part, PartOf } from '../../core/options/part.js';
import { aroundAttempt, aroundCall } from './plugins.js';

const options: OptionTable<{ plugins?: readonly Plugin[] }> = {
  plugins: {
    rule: [
      'an array of objects with call or attempt',
      (value) => Array.isArray(value) && value.every(isPlugin),
    ],
    merge: (outer = [], given) => [...outer, ...given],
  },
};

function isPlugin(value: unknown): boolean {
  const { call, attempt } = membersOf(value);
  const hooks = [call, attempt].filter((hook) => hook !== undefined);
  return hooks.length > 0 && hooks.every(is.callback[1]);
}

const part: PartOf<Slots> = { name: 'withPlugins', options, provides: { aroundCall, aroundAttempt } };

/** Adds the `plugins` option to a lite client. */
export const withPlugins: Part = part;
