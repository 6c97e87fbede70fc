import { randomId } from '../../base/ids.js';
import { membersOf } from '../../base/json.js';
import { inBrowser } from '../../http/runtime.js';
import type { Owners, Store } from '../../stores/store.js';
import { scopeOf } from '../intents/owner.js';
import { readRecord } from './entry/record.js';
import type { OutboxChange } from './types.js';

const CHANNEL = 'surefetch:outbox';

type OwnedChange = readonly [owner: string, change: OutboxChange];

const hasTabs = (): boolean => inBrowser() && 'BroadcastChannel' in globalThis;

/** Announces changes of entries to the subscribers of one store object, and to other tabs. */
export class Changes {
  static readonly #byStore = new WeakMap<Store, Changes>();

  static of(store: Store): Changes {
    const changes = Changes.#byStore.get(store) ?? new Changes();
    Changes.#byStore.set(store, changes);
    return changes;
  }

  readonly #listeners = new Set<(changes: OwnedChange[]) => void>();
  readonly #unsent: OwnedChange[] = [];
  /** Marks this object's own messages, so that it can ignore them. */
  #id: string | undefined;

  /** Changes that come together are announced in one call. */
  announce(
    type: OutboxChange['type'],
    owner: string,
    entry: { readonly id: string; readonly record: string },
    data?: unknown,
  ): void {
    if (this.#listeners.size === 0 && !hasTabs()) return;
    if (this.#unsent.length === 0) void Promise.resolve().then(() => this.#send());
    this.#unsent.push([owner, { type, id: entry.id, meta: readRecord(entry)?.meta, data }]);
  }

  /** `listener` must not throw. Returns the function that stops it. */
  subscribe(owners: Owners, listener: (changes: OutboxChange[]) => void): () => void {
    const notify = (all: OwnedChange[]): void => {
      const own = all.flatMap(([owner, change]) => {
        if (typeof owners === 'string') return owner === owners ? change : [];
        return owner.startsWith(owners.prefix) ? { ...change, scope: scopeOf(owner) } : [];
      });
      if (own.length > 0) listener(own);
    };
    this.#listeners.add(notify);

    const channel = hasTabs() ? new BroadcastChannel(CHANNEL) : undefined;
    channel?.addEventListener('message', ({ data }) => {
      const { from, changes } = membersOf(data);
      if (from !== this.#id && Array.isArray(changes)) notify(changes);
    });
    return () => {
      this.#listeners.delete(notify);
      channel?.close();
    };
  }

  #send(): void {
    const changes = this.#unsent.splice(0);
    if (hasTabs()) this.#broadcast(changes);
    for (const listener of this.#listeners) listener(changes);
  }

  #broadcast(changes: OwnedChange[]): void {
    this.#id ??= randomId();
    // An open channel would keep the page out of the back-forward cache, and a test's process alive.
    const channel = new BroadcastChannel(CHANNEL);
    try {
      channel.postMessage({ from: this.#id, changes });
    } catch {
      // `parseJson` or `reconcile` has made data that cannot be cloned. The other tabs still get the change.
      const bare = changes.map(([owner, change]) => [owner, { ...change, data: undefined }]);
      channel.postMessage({ from: this.#id, changes: bare });
    }
    channel.close();
  }
}
