import { NetworkError, type RequestError, TimeoutError } from '../../base/errors.js';
import { sleep } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { type Call, eventOf } from '../../core/call/call.js';
import { backoffMs } from '../../policy/decide.js';

/**
 * Counts the resumes of one long transfer, and waits until the next is due. They do not draw on the retry
 * budget: each is an ordinary call, whose own retries do.
 */
export class Resumes {
  /** The resumes and retries since the last progress. `retry.limit` applies to these. */
  withoutProgress = 0;
  #total = 0;

  constructor(readonly call: Call) {}

  /** Whether the error is a break, after which the caller's `retry` option lets the transfer resume. */
  allows(error: unknown): error is RequestError {
    const { limit, when } = this.call.settings.retry;
    return isBreak(error) && limit > 0 && quietly(() => when?.(error)) !== false;
  }

  /**
   * Waits at least as long as the server asked. The first resume after progress needs no backoff.
   * Resolves to `false` at once if the retries are used up, or if the wait would outlast `timeLeftMs`.
   * @throws Failure if the wait is aborted.
   */
  async wait(error: RequestError, timeLeftMs: number, askedMs = 0): Promise<boolean> {
    const { retry, onRetry } = this.call.settings;
    const count = this.withoutProgress++;
    const delay = Math.max(askedMs, count > 0 ? backoffMs(count, retry, Math.random()) : 0);
    if (count >= retry.limit || delay >= timeLeftMs) return false;
    this.#total++;
    quietly(() => onRetry?.({ ...eventOf(this.call, this.#total), delay, error }));
    await sleep({ ...this.call.limits, endsAt: Infinity }, delay);
    return true;
  }
}

/** A break is a dropped connection or a stall. A transfer may resume after one. */
export function isBreak(error: unknown): error is NetworkError | TimeoutError {
  return error instanceof NetworkError || error instanceof TimeoutError;
}
