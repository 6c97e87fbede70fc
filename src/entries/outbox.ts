export { createOutbox } from '../features/outbox/outbox.js';
export type {
  AddOptions,
  DeliveredEvent,
  EntryDetails,
  EntryInfo,
  FlushResult,
  Outbox,
  OutboxOptions,
  ParkedEvent,
  ParkReason,
  ReviveOptions,
  StoredProblem,
} from '../features/outbox/types.js';
