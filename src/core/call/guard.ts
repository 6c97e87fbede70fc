import type { Awaitable } from '../../base/types.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import type { Verdict } from '../outcome/report.js';

export interface NextAttempt {
  /** Counted from 1. */
  readonly attempt: number;
  /** How long it would be waited for. At 0, it is about to leave. */
  readonly delayMs: number;
  /** The attempt before it. */
  readonly after: Verdict | undefined;
  /** What `auth` gave for it, once it is about to leave. */
  readonly credentials?: HeaderChanges | undefined;
}

/**
 * Asked before each wait for a retry, and again just before each attempt leaves. A reason holds the attempt
 * back and ends the call, whose report then has that reason as `held`. It must not throw.
 */
export type Guard = (next: NextAttempt) => Awaitable<string | undefined>;
