import { Failure } from '../../base/failure.js';
import { createLimits, within } from '../../base/limits.js';
import type { Store } from '../../stores/store.js';
import { OutboxError } from './errors.js';

/** The store, with no wait for it longer than `deadlineMs`. */
export function withDeadline({ intents, entries }: Store, deadlineMs: number): Store {
  /** `outcome` is what a timeout leaves known of each method's change. */
  function bound<Name extends string, Part extends Record<Name, (...args: never[]) => Promise<unknown>>>(
    part: Part,
    names: Name[],
    outcome: OutboxError['outcome'],
  ): Pick<Part, Name> {
    const rethrow = (error: unknown): never => {
      if (!(error instanceof Failure)) throw error;
      throw new OutboxError(`The store timed out at the client's deadline of ${deadlineMs} ms.`, {
        reason: 'timeout',
        outcome,
      });
    };
    const method =
      (name: Name) =>
      async (...args: never[]) =>
        within(createLimits([], 'deadline', deadlineMs), part[name](...args)).catch(rethrow);
    // Each method takes and returns what the one that it wraps does.
    return Object.fromEntries(names.map((name) => [name, method(name)])) as Pick<Part, Name>;
  }
  return {
    intents: {
      ...bound(intents, ['get', 'list'], 'not-applied'),
      ...bound(intents, ['swap', 'prune'], 'unknown'),
    },
    entries: {
      ...bound(entries, ['dueOwners', 'get', 'list', 'count', 'now'], 'not-applied'),
      ...bound(entries, ['add', 'claim', 'renew', 'update', 'remove'], 'unknown'),
    },
  };
}
