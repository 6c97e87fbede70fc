export { type Later, later } from '../features/outbox/entry/later.js';
export { OutboxError } from '../features/outbox/errors.js';
export { createOutbox } from '../features/outbox/outbox.js';
export type {
  AddOptions,
  DeliveredEvent,
  EntryBody,
  EntryChanges,
  EntryDetails,
  EntryEvent,
  EntryInfo,
  FlushOptions,
  FlushResult,
  LastError,
  ListedEntryInfo,
  ListOptions,
  Outbox,
  OutboxChange,
  OutboxOptions,
  OutboxScope,
  OutboxStats,
  ParkedEvent,
  ParkReason,
  RetryAllOptions,
  ReviveOptions,
  StopOptions,
  StoredProblem,
} from '../features/outbox/types.js';
