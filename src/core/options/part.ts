import { refuse } from '../../base/checks.js';
import type { AnyOptionTable } from '../../base/option-table.js';

/** An optional feature of a lite client, such as `withPlugins`. Pass it in `use`. */
export interface Part {
  readonly name: string;
}

/** What a part is made of. */
export interface PartOf<Slots> extends Part {
  /** Its options for a client or a call, and those for a call only. */
  readonly options?: AnyOptionTable;
  readonly callOptions?: AnyOptionTable;
  /** The slots that it fills. */
  readonly provides: Partial<Slots>;
}

/** A client that lacks a part does not hold its options' table, so their names stand here too. */
export const PART_OF_OPTION: Readonly<Record<string, string>> = {
  plugins: 'withPlugins',
  reconcile: 'withReconcile',
  intent: 'withIntents',
  maxInFlight: 'withRateLimits',
  idleTimeout: 'withStreams',
  onDownloadProgress: 'withStreams',
  onUploadProgress: 'withStreams',
};

export function refuseWithout(part: string, option: string): never {
  return refuse(`${option} needs ${part}. Import it from 'surefetch/lite', and set use: [${part}].`);
}
