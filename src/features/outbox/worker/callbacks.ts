import type { AsyncLocalStorage } from 'node:async_hooks';
import { Condition } from './condition.js';

/** Without an async context, a call that has waited this long for a callback is assumed to come from it. */
const PATIENCE_MS = 1000;

/**
 * Runs `onDelivered` and `onParked`. `flush` and `stop` wait for these callbacks. So they must detect a call
 * from inside a callback, or each would wait for the other.
 */
export class Callbacks {
  readonly #running = new Set<object>();
  readonly #ended = new Condition();
  #context: AsyncLocalStorage<object> | undefined;
  /** A callback is running now, and has not reached an `await` yet. */
  #isOnStack = false;

  async run(callback: () => unknown): Promise<void> {
    const run = {};
    this.#context ??= createAsyncContext();
    this.#running.add(run);
    try {
      await this.#call(() => (this.#context ? this.#context.run(run, callback) : callback()));
    } finally {
      this.#running.delete(run);
      this.#ended.notify();
      this.#disableContextIfIdle();
    }
  }

  /** Whether the code that asks is one of the running callbacks. It must ask before its first `await`. */
  async isCaller(): Promise<boolean> {
    if (this.#isOnStack) return true;
    if (this.#context) return this.#running.has(this.#context.getStore() ?? {});
    const suspects = [...this.#running];
    return !(await this.#ended.until(() => !suspects.some((run) => this.#running.has(run)), PATIENCE_MS));
  }

  #call(callback: () => unknown): unknown {
    this.#isOnStack = true;
    try {
      return callback();
    } finally {
      this.#isOnStack = false;
    }
  }

  /** While it is on, Node 20 and 22 pay for the context on every promise in the process. */
  #disableContextIfIdle(): void {
    if (this.#running.size === 0 && 'enabled' in (this.#context ?? {})) this.#context?.disable();
  }
}

function createAsyncContext(): AsyncLocalStorage<object> | undefined {
  const hooks = globalThis.process?.getBuiltinModule?.('node:async_hooks');
  return hooks && new hooks.AsyncLocalStorage();
}
