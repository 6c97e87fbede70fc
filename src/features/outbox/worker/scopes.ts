import type { Setup } from '../setup.js';
import type { Session } from './session.js';

/** How many owners with entries due are fetched at a time. */
const PAGE_SIZE = 1000;

/** The scopes that may have entries due, in the order of their turns. Each is known by its owner in the store. */
export class DueScopes {
  readonly owners = new Set<string>();

  readonly #setup: Setup;
  readonly #session: Session;
  readonly #wake: () => void;
  /** The owners that wait for the session's permission, and those that have it. */
  readonly #permits = new Map<string, 'asked' | 'given'>();
  /** Where the search of the store goes on. `undefined` once it has found all owners. */
  #after: string | undefined;
  /** Another search is to begin once this one has ended. */
  #isSearchDue = false;

  /** `wake` runs whenever an owner may have joined the queue. */
  constructor(setup: Setup, session: Session, wake: () => void) {
    this.#setup = setup;
    this.#session = session;
    this.#wake = wake;
  }

  /** No owner is known to have an entry due, and no search or permission is pending. */
  get isEmpty(): boolean {
    const isAsking = [...this.#permits.values()].includes('asked');
    return this.owners.size === 0 && this.#after === undefined && !this.#isSearchDue && !isAsking;
  }

  /** `owner` may have an entry due. */
  visit(owner: string): void {
    this.owners.add(owner);
    this.#wake();
  }

  /** Any owner may have an entry due. */
  visitAll(): void {
    const owners = this.#setup.owners();
    if (typeof owners === 'string') this.owners.add(owners);
    else this.#isSearchDue = true;
    this.#wake();
  }

  /** Fetches the next page of owners, if a search is under way. `closed` of them may have to wait. */
  async search(dueBy: number | undefined, closed: number): Promise<void> {
    const owners = this.#setup.owners();
    const after = this.#after ?? (this.#isSearchDue ? '' : undefined);
    if (typeof owners === 'string' || after === undefined) return;
    if (after === '') this.#isSearchDue = false;
    this.#after = undefined;
    const limit = PAGE_SIZE + closed;
    const page = await this.#setup.entries.dueOwners({ ...owners, after, limit, dueBy });
    for (const owner of page) this.owners.add(owner);
    if (page.length === limit) this.#after = page.at(-1);
    if (this.#after !== undefined || this.#isSearchDue) this.#wake();
  }

  /**
   * Takes an owner out of the queue, and says whether its entries may be claimed. If the session must be asked first,
   * the owner is queued again once it is allowed. So a slow `canSend` holds up no other owner.
   */
  takeTurn(owner: string): boolean {
    this.owners.delete(owner);
    const permit = this.#permits.get(owner);
    if (!this.#session.canHold || (permit === 'given' && this.#permits.delete(owner))) return true;
    if (!permit) void this.#ask(owner);
    return false;
  }

  async #ask(owner: string): Promise<void> {
    this.#permits.set(owner, 'asked');
    if (await this.#session.allows(owner)) {
      this.#permits.set(owner, 'given');
      this.owners.add(owner);
    } else {
      this.#permits.delete(owner);
    }
    this.#wake();
  }
}
