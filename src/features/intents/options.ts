import * as is from '../../base/checks.js';
import type { OptionTable } from '../../base/option-table.js';

export interface IntentCallOptions {
  /** Names this write, so that its key survives a crash. Needs `store` and `idempotency`. */
  intent?: string | undefined;
}

export const INTENT_CALL_OPTIONS: OptionTable<IntentCallOptions> = { intent: { rule: is.text } };
