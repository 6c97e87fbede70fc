import type { EntryStore } from '../../stores/store.js';
import type { ClientSettings } from '../options.js';
import type { OutboxOptions } from './types.js';

/** What all parts of one outbox share. */
export interface Context extends OutboxOptions {
  readonly settings: ClientSettings;
  readonly entries: EntryStore;
  readonly owner: string;
  /** How the client sends keys, as entries record it. */
  readonly keyPlace: string;
  readonly concurrency: number;
  readonly lease: number;
}
