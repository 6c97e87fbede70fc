import type { Settings } from '../../core/settings.js';
import type { EntryStore } from '../../stores/store.js';
import type { OutboxOptions } from './types.js';

/** What all parts of one outbox share. */
export interface Context extends OutboxOptions {
  readonly settings: Settings;
  readonly entries: EntryStore;
  readonly owner: string;
  /** How the client sends keys, as entries record it. */
  readonly keyPlace: string;
  readonly concurrency: number;
  readonly lease: number;
}
