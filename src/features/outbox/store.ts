import { Failure } from '../../base/failure.js';
import { createLimits, within } from '../../base/limits.js';
import type { EntryStore, IntentStore, Store } from '../../stores/store.js';
import { OutboxError } from './errors.js';

/** What a wait that is cut short leaves known of each method's change. One that only reads has made none. */
type Methods<Part> = Record<Exclude<keyof Part, 'keepsBlobs'>, OutboxError['outcome']>;

const INTENT_METHODS: Methods<IntentStore> = {
  get: 'not-applied',
  list: 'not-applied',
  swap: 'unknown',
  prune: 'unknown',
};

const ENTRY_METHODS: Methods<EntryStore> = {
  add: 'unknown',
  claim: 'unknown',
  renew: 'unknown',
  update: 'unknown',
  remove: 'unknown',
  dueOwners: 'not-applied',
  get: 'not-applied',
  list: 'not-applied',
  count: 'not-applied',
  now: 'not-applied',
};

/** The store, with no wait for it longer than `deadlineMs`. */
export function withDeadline({ intents, entries }: Store, deadlineMs: number): Store {
  return {
    intents: bound(intents, INTENT_METHODS, deadlineMs),
    entries: bound(entries, ENTRY_METHODS, deadlineMs),
  };
}

function bound<Part>(part: Part, methods: Methods<Part>, deadlineMs: number): Part {
  // Each name in `methods` is that of a method which gives a promise.
  const given = part as Record<string, (...args: unknown[]) => Promise<unknown>>;
  const bounded = Object.entries<OutboxError['outcome']>(methods).map(([name, outcome]) => {
    const rethrow = (error: unknown): never => {
      if (!(error instanceof Failure)) throw error;
      const message = `The store timed out at the client's deadline of ${deadlineMs} ms.`;
      throw new OutboxError(message, { reason: 'timeout', outcome });
    };
    const method = async (...args: unknown[]): Promise<unknown> =>
      within(createLimits([], 'deadline', deadlineMs), Promise.resolve(given[name]?.(...args))).catch(
        rethrow,
      );
    return [name, method];
  });
  return Object.fromEntries(bounded);
}
