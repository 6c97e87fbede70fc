import { startTimer } from '../../base/limits.js';
import type { Awaitable } from '../../base/types.js';
import type { EntryStore, IntentStore, Store } from '../../stores/store.js';
import { OutboxError } from './errors.js';

/** Whether each method changes the store, so that a wait which is cut short leaves its outcome unknown. */
const INTENT_METHODS: Record<keyof IntentStore, boolean> = {
  get: false,
  list: false,
  swap: true,
  prune: true,
};
const ENTRY_METHODS: Record<keyof EntryStore, boolean> = {
  add: true,
  claim: true,
  renew: true,
  update: true,
  remove: true,
  dueOwners: false,
  get: false,
  list: false,
  count: false,
  now: false,
};

/** The store, with no wait for it longer than `deadlineMs`. */
export function withDeadline({ intents, entries }: Store, deadlineMs: number): Store {
  return {
    intents: bound(intents, INTENT_METHODS, deadlineMs),
    entries: bound(entries, ENTRY_METHODS, deadlineMs),
  };
}

function bound<Part>(part: Part, methods: Record<keyof Part, boolean>, deadlineMs: number): Part {
  // Every member of either part of a store is a method that gives a promise.
  const given = part as Record<string, (...args: unknown[]) => Promise<unknown>>;
  const bounded = Object.entries(methods).map(([name, changes]) => {
    const late = (): OutboxError =>
      new OutboxError(`The store timed out at the client's deadline of ${deadlineMs} ms.`, {
        reason: 'timeout',
        outcome: changes ? 'unknown' : 'not-applied',
      });
    return [name, (...args: unknown[]) => byDeadline(() => given[name]?.(...args), deadlineMs, late)];
  });
  return Object.fromEntries(bounded);
}

/** Waits for `work`, and rejects with `late()` if that takes too long. */
export function byDeadline<T>(work: () => Awaitable<T>, deadlineMs: number, late: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const working = Promise.resolve(work());
    const stopTimer = startTimer(deadlineMs, () => reject(late()));
    working.then(resolve, reject).then(stopTimer);
  });
}
