import { isObject } from '../base/json.js';
import type { OptionTable } from '../base/option-table.js';
import type { Store } from '../stores/store.js';

export interface StoreOptions {
  /** Where intents and outbox entries are kept. */
  store?: Store | undefined;
}

export const STORE_OPTIONS: OptionTable<StoreOptions> = {
  store: { rule: ['a store', (value) => isObject(value) && isObject(value.intents)] },
};
