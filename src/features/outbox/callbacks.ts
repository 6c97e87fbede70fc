import type { AsyncLocalStorage } from 'node:async_hooks';
import { membersOf } from '../../base/json.js';
import { Condition } from './condition.js';

/** Where a call cannot be traced to its callback, one that has waited this long for a callback is in it. */
const PATIENCE_MS = 1000;

/** A callback that has returned this often, and never a promise, is not traced until it does return one. */
const PLAINLY_SYNC_AFTER = 100;

interface Run {
  readonly isTraced: boolean;
}

/**
 * Runs `onDelivered` and `onParked`. `flush` and `stop` wait for those, so when one of them is the caller,
 * they must find that out, or each would wait for the other.
 */
export class Callbacks {
  readonly #running = new Set<Run>();
  readonly #ended = new Condition();
  readonly #syncReturns = new Map<unknown, number>();
  #context: AsyncLocalStorage<Run> | undefined;
  /** A callback is running now, and has not come to an `await` yet. */
  #isOnStack = false;

  /** Gives a promise only if the callback does, and otherwise throws what that throws. */
  run<Event>(callback: (event: Event) => unknown, event: Event): Promise<unknown> | undefined {
    const syncReturns = this.#syncReturns.get(callback) ?? 0;
    this.#context ??= createAsyncContext();
    const context = syncReturns < PLAINLY_SYNC_AFTER ? this.#context : undefined;
    const run = { isTraced: !!context };
    this.#isOnStack = true;
    try {
      const result = context ? context.run(run, callback, event) : callback(event);
      const isAsync = !!membersOf(result).then;
      this.#syncReturns.set(callback, isAsync ? -Infinity : syncReturns + 1);
      return isAsync ? this.#follow(run, result) : undefined;
    } finally {
      this.#isOnStack = false;
      this.#rest();
    }
  }

  /** Whether the code that asks is one of the running callbacks. It must ask before its first `await`. */
  async isCaller(): Promise<boolean> {
    if (this.#isOnStack || this.#running.has(this.#context?.getStore() as Run)) return true;
    const suspects = [...this.#running].filter(({ isTraced }) => !isTraced);
    return !(await this.#ended.until(() => !suspects.some((run) => this.#running.has(run)), PATIENCE_MS));
  }

  async #follow(run: Run, result: unknown): Promise<void> {
    this.#running.add(run);
    try {
      await result;
    } finally {
      this.#running.delete(run);
      this.#ended.notify();
      this.#rest();
    }
  }

  /** While it is on, Node 20 and 22 pay for the context on every promise in the process. */
  #rest(): void {
    if (this.#running.size === 0 && this.#context && 'enabled' in this.#context) this.#context.disable();
  }
}

function createAsyncContext(): AsyncLocalStorage<Run> | undefined {
  const hooks = globalThis.process?.getBuiltinModule?.('node:async_hooks');
  return hooks && new hooks.AsyncLocalStorage();
}
