import { randomId } from '../../base/ids.js';
import { ignore } from '../../base/quietly.js';

/**
 * A Web Lock that a store holds while it has claims to settle. The browser frees a tab's locks when it
 * closes. Other tabs can then take over its entries at once, without waiting for the lease to end.
 */
export class TabLock {
  readonly #reasons = new Set<string>();
  #name: string | undefined;
  #granted: Promise<string | undefined> | undefined;
  #free: (() => void) | undefined;

  /** Resolves to the lock's name once it is held. Plain-HTTP and sandboxed pages have no locks. */
  hold(reason: string): Promise<string | undefined> {
    this.#reasons.add(reason);
    this.#granted ??= this.#request().catch(() => undefined);
    return this.#granted;
  }

  /** Frees the lock once there is no other reason to hold it. */
  release(reason: string): void {
    if (!this.#reasons.delete(reason) || this.#reasons.size > 0) return;
    this.#free?.();
    this.#granted = undefined;
  }

  #request(): Promise<string | undefined> {
    const freed = new Promise<void>((resolve) => (this.#free = resolve));
    return new Promise((resolve, reject) => {
      const locks = globalThis.navigator?.locks;
      if (!locks) return resolve(undefined);
      this.#name ??= `surefetch:${randomId()}`;
      const keep = (): Promise<void> => {
        resolve(this.#name);
        return freed;
      };
      locks.request(this.#name, keep).catch(reject);
    });
  }
}

/** The names of the locks that any tab or worker of the origin holds, if that can be known. */
export async function heldLocks(): Promise<Set<string | undefined> | undefined> {
  const snapshot = await globalThis.navigator?.locks?.query().catch(ignore);
  return snapshot?.held ? new Set(snapshot.held.map(({ name }) => name)) : undefined;
}
