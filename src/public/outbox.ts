export { type Later, later } from '../features/outbox/entry/later.js';
export type { LastError } from '../features/outbox/entry/record.js';
export type { StoredProblem } from '../features/outbox/entry/redact.js';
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
} from '../features/outbox/types.js';
