import { randomId } from '../../base/ids.js';
import { membersOf } from '../../base/json.js';
import { inBrowser } from '../../http/runtime.js';
import type { EntryStore, Owners, Store } from '../../stores/store.js';

const CHANNEL = 'surefetch:outbox';

type Listener = (changed: string[]) => void;

const hasTabs = (): boolean => inBrowser() && 'BroadcastChannel' in globalThis;

/** Tells the subscribers to one store object, and those in other tabs, whose entries have changed. */
class Changes {
  readonly listeners = new Set<Listener>();
  /** Tells this object's own messages from those of others. */
  id: string | undefined;
  readonly #unannounced = new Set<string>();

  /** Changes that come together are announced once. */
  add(owner: string): void {
    if (this.listeners.size === 0 && !hasTabs()) return;
    if (this.#unannounced.size === 0) void Promise.resolve().then(() => this.#announce());
    this.#unannounced.add(owner);
  }

  #announce(): void {
    const owners = [...this.#unannounced];
    this.#unannounced.clear();
    for (const listener of this.listeners) listener(owners);
    if (!hasTabs()) return;
    this.id ??= randomId();
    // An open channel would keep the page out of the back-forward cache, and a test's process alive.
    const channel = new BroadcastChannel(CHANNEL);
    channel.postMessage({ from: this.id, owners });
    channel.close();
  }
}

const changesByStore = new WeakMap<Store, Changes>();

function changesOf(store: Store): Changes {
  const changes = changesByStore.get(store) ?? new Changes();
  changesByStore.set(store, changes);
  return changes;
}

/** `entries`, with each change that it makes announced to the subscribers to `store`. */
export function announcing(entries: EntryStore, store: Store): EntryStore {
  const changes = changesOf(store);
  function announce<T>(owner: string, work: Promise<T>, didChange: (result: T) => unknown): Promise<T> {
    return work.then((result) => {
      if (didChange(result)) changes.add(owner);
      return result;
    });
  }
  return {
    ...entries,
    add: (owner, ...rest) => announce(owner, entries.add(owner, ...rest), (holder) => !holder),
    claim: (owner, request) =>
      announce(owner, entries.claim(owner, request), (claim) => claim.entries.length),
    update: (owner, id, token, change) => announce(owner, entries.update(owner, id, token, change), Boolean),
    remove: (owner, id, token) => announce(owner, entries.remove(owner, id, token), Boolean),
  };
}

/** `listener` must not throw. Returns the function that stops it. */
export function subscribe(store: Store, owners: Owners, listener: () => void): () => void {
  const changes = changesOf(store);
  const isOurs = (owner: unknown): boolean =>
    typeof owners === 'string' ? owner === owners : `${owner}`.startsWith(owners.prefix);
  const hear = (changed: unknown[]): void => {
    if (changed.some(isOurs)) listener();
  };
  changes.listeners.add(hear);

  const channel = hasTabs() ? new BroadcastChannel(CHANNEL) : undefined;
  channel?.addEventListener('message', ({ data }) => {
    const { from, owners: changed } = membersOf(data);
    if (from !== changes.id && Array.isArray(changed)) hear(changed);
  });
  return () => {
    changes.listeners.delete(hear);
    channel?.close();
  };
}
