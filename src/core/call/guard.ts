import type { Awaitable } from '../../base/types.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import type { Verdict } from '../outcome/report.js';

export interface NextAttempt {
  /** Counted from 1. */
  readonly attempt: number;
  /** The wait before it. At 0, it is about to be sent. */
  readonly delayMs: number;
  /** The attempt before it. */
  readonly after: Verdict | undefined;
  /** What `auth` returned for it, once it is about to be sent. */
  readonly credentials?: HeaderChanges | undefined;
}

/**
 * Called before each wait for a retry, and again just before each attempt is sent. If it returns a reason, the
 * attempt is not sent and the call ends, with that reason as the report's `held`. It must not throw.
 */
export type Guard = (next: NextAttempt) => Awaitable<string | undefined>;
