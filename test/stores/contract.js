// What every store must do. It needs nothing of Node or of a test runner, so a browser can run it too:
//
//   for (const { name, run } of storeContract) test(name, () => run({ expect, open }));
//
// `open()` gives a store, and within one case each further call gives another connection to the same
// data. Each case must start with no data. Of `expect`, only `toBe` and `toEqual` are used.
import { entryCases } from './contract-entries.js';
import { intentCases } from './contract-intents.js';
import { laneCases } from './contract-lanes.js';
import { listCases } from './contract-lists.js';
import { ownerCases } from './contract-owners.js';

export const storeContract = Object.entries({
  ...intentCases,
  ...entryCases,
  ...laneCases,
  ...listCases,
  ...ownerCases,
}).map(([name, run]) => ({ name, run }));
