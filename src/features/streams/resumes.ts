import { NetworkError, type RequestError, TimeoutError } from '../../base/errors.js';
import { type Limits, sleep } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { type Call, eventOf } from '../../core/call/call.js';
import { decideResume, type Interruption } from '../../policy/resume.js';

/** Counts the resumes of one long transfer, and waits until the next is due. */
export class Resumes {
  readonly #call: Call;
  readonly #limits: Limits;
  #count = 0;
  /** The resumes and retries since the last progress. */
  #fruitless = 0;

  /** `limits` can end a wait early. */
  constructor(call: Call, limits: Limits) {
    this.#call = call;
    this.#limits = limits;
  }

  /** How much of `retry.limit` is unused. */
  get left(): number {
    return this.#call.settings.retry.limit - this.#fruitless;
  }

  /** The transfer has made progress, so `retry.limit` counts from here. */
  recordProgress(): void {
    this.#fruitless = 0;
  }

  /** Counts the retries that a resume needed in order to connect. */
  recordRetries(retries: number): void {
    this.#fruitless += retries;
  }

  /** Whether the error is a break, after which the caller's `retry` option lets the transfer resume. */
  allows(error: unknown): error is RequestError {
    const { limit, when } = this.#call.settings.retry;
    return isBreak(error) && limit > 0 && quietly(() => when?.(error)) !== false;
  }

  /** Resolves to `false` at once if there must be no resume. @throws Failure if the wait is aborted. */
  async wait(error: RequestError, terms: Omit<Interruption, 'fruitless'>): Promise<boolean> {
    const { retry, onRetry } = this.#call.settings;
    const delay = decideResume({ ...terms, fruitless: this.#fruitless }, retry, Math.random());
    if (delay === undefined) return false;
    this.#fruitless++;
    this.#count++;
    quietly(() => onRetry?.({ ...eventOf(this.#call, this.#count), delay, error }));
    await sleep(this.#limits, delay);
    return true;
  }
}

/** A break is a dropped connection or a stall. A transfer may resume after one. */
export function isBreak(error: unknown): error is NetworkError | TimeoutError {
  return error instanceof NetworkError || error instanceof TimeoutError;
}
