export { OutboxError } from '../features/outbox/errors.js';
export { type Later, later } from '../features/outbox/later.js';
export { createOutbox } from '../features/outbox/outbox.js';
export type {
  AddOptions,
  DeliveredEvent,
  EntryBody,
  EntryDetails,
  EntryEvent,
  EntryInfo,
  FlushOptions,
  FlushResult,
  LastError,
  ListOptions,
  Outbox,
  OutboxOptions,
  OutboxScope,
  OutboxStats,
  ParkedEvent,
  ParkReason,
  ReviveOptions,
  StopOptions,
  StoredProblem,
} from '../features/outbox/types.js';
