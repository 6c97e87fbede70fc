export { createOutbox } from '../outbox/outbox.js';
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
} from '../outbox/types.js';
