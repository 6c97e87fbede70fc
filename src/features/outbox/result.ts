import type { RequestError } from '../../base/errors.js';
import type { Report } from '../../core/report.js';
import type { EntryRecord, StoredRequest } from './record.js';
import type { Disposition } from './rules.js';

/** A claimed entry as it now stands, less the attempt and the doubt that the claim recorded in advance. */
export interface Progress extends StoredRequest {
  readonly attempts: number;
  /** When its key may first have reached the server, on the store's clock. */
  readonly doubtAt: number | null;
}

/** What became of a claim. */
export interface Result extends Pick<Progress, 'attempts' | 'doubtAt'> {
  readonly disposition: Disposition;
  /** `undefined` if it could not be read. */
  readonly record: EntryRecord | undefined;
  /** Absent if it was not handed to the core. */
  readonly report?: Report | undefined;
  readonly error?: RequestError | undefined;
  /** It was held back before any attempt, through no fault of its own. */
  readonly isHeld?: boolean | undefined;
  /** The user's code that kept it from being sent or handed over. */
  readonly failedIn?: 'auth' | 'resolve' | 'onDelivered' | 'the client' | undefined;
}
