import { Condition } from './condition.js';
import type { Context } from './context.js';

/** How many owners with entries due are fetched at a time. */
const PAGE_SIZE = 200;

/** How a claimed entry's turn ended. */
export interface Ended {
  readonly owner: string;
  /** Since when it had been due, on the store's clock. */
  readonly dueAt: number;
  readonly delivered?: boolean | undefined;
  /** Set if it comes due again. */
  readonly dueInMs?: number | undefined;
  /** It was claimed and not sent, and is due as it was before. */
  readonly isGivenBack?: boolean | undefined;
  /** The store failed, so the entry waits for its lease to end. */
  readonly failure?: { readonly error: unknown } | undefined;
}

/** One caller's way through the entries that are due: a flush, or the loop that `start` runs. */
export abstract class Pass {
  /** Those that may have entries due, in the order of their turns. */
  readonly owners = new Set<string>();
  /** It takes only what was due by this time on the store's clock, which was `startedAt` on ours. */
  dueBy: number | undefined;
  startedAt = Infinity;
  /** Until it is stopped or has failed. */
  isWanted = true;

  protected readonly context: Context;
  readonly #news = new Condition();
  #hasNews = false;
  /** Where the search for owners goes on. `undefined` once it has found them all. */
  #after: string | undefined;
  /** The next page waits for this many turns, unless there are too few owners to fill the slots. */
  #turnsLeft = 0;
  /** Another search is to begin once this one has ended. */
  #isSearchDue = false;

  constructor(context: Context) {
    this.context = context;
  }

  /** Whether it takes an entry that came due at that time on the store's clock. */
  abstract covers(dueAt: number): boolean;

  /** Hears of the end of every entry that it covers, whichever pass claimed it. */
  abstract onEnded(ended: Ended): void;

  /** It takes whatever comes due, for as long as it is wanted. */
  get isEndless(): boolean {
    return this.covers(Infinity);
  }

  /** Nothing of `owner`, or of any owner, may be sent until `at` on our clock. */
  putOff(_at: number, owner?: string): void {
    if (owner !== undefined) this.owners.delete(owner);
  }

  /** `owner` may have an entry due. */
  visit(owner: string): void {
    this.owners.add(owner);
    this.wake();
  }

  /** Any owner may have an entry due. */
  visitAll(): void {
    const owners = this.context.owners();
    if (typeof owners === 'string') this.owners.add(owners);
    else this.#isSearchDue = true;
    this.#turnsLeft = 0;
    this.wake();
  }

  /** Takes in all that has come due by now. */
  async catchUp(): Promise<void> {
    this.visitAll();
  }

  stop(): void {
    this.isWanted = false;
    this.wake();
  }

  /** `owner` has its turn. It goes to the back if it is visited again. */
  takeTurn(owner: string): void {
    this.owners.delete(owner);
    this.#turnsLeft--;
  }

  /** Fetches more owners if it is time to, and says whether it did. `held` of them may have to wait. */
  async findOwners(held: number): Promise<boolean> {
    const owners = this.context.owners();
    if (this.#after === undefined && this.#isSearchDue) [this.#after, this.#isSearchDue] = ['', false];
    const hasEnough = this.owners.size >= this.context.concurrency && this.#turnsLeft > 0;
    if (typeof owners === 'string' || this.#after === undefined || hasEnough) return false;
    const limit = PAGE_SIZE + held;
    const page = await this.context.entries.dueOwners({
      ...owners,
      after: this.#after,
      limit,
      dueBy: this.dueBy,
    });
    for (const owner of page) this.owners.add(owner);
    this.#turnsLeft = PAGE_SIZE;
    this.#after = page.length === limit ? page.at(-1) : undefined;
    return true;
  }

  wake(): void {
    this.#hasNews = true;
    this.#news.notify();
  }

  /** Resolves at once if it was woken while it was at work. */
  protected async sleep(): Promise<void> {
    await this.#news.until(() => this.#hasNews);
    this.#hasNews = false;
  }
}
