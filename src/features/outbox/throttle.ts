import { type Backoff, backoffMs } from '../../policy/decide.js';
import { Breaker, type Probe, type Suspect } from './breaker.js';
import { Pace } from './pace.js';
import type { Pass } from './pass.js';
import type { Health } from './rules.js';
import type { Load } from './tally.js';

/** What one claim is to take. */
export interface Order {
  readonly owner: string;
  readonly limit: number;
  readonly probe?: Probe & { readonly breaker: Breaker };
}

/** Times are on our own clock. */
interface Pause {
  /** The end of the wait that the server asked for, and of our own backoff. */
  askedUntil: number;
  ownUntil: number;
  /** How many pauses have followed each other with no success between them. */
  count: number;
  /** How many entries may be in flight after it. Each success adds one. */
  width: number;
}

const MOST_AHEAD_PER_SLOT = 8;

/** A worker for all scopes with this many slots keeps one from a scope that is alone, for the next to come. */
const SPARE_SLOT_FROM = 4;

/** Decides how many entries of which scopes a worker may send. It does no I/O. */
export class Throttle {
  /** For a run of failures across scopes. */
  #outage: Breaker | undefined;
  /** For a run within one scope, which is all that refused credentials can be. */
  readonly #scopeBreakers = new Map<string, Breaker>();
  readonly #pauses = new Map<string, Pause>();
  readonly #pace = new Pace();
  #recoveries = 0;

  constructor(
    private readonly concurrency: number,
    private readonly backoff: Backoff,
    private readonly isShared: boolean,
  ) {}

  /** How many slots one scope may hold. */
  get slotsPerScope(): number {
    return this.concurrency - (this.isShared && this.concurrency >= SPARE_SLOT_FROM ? 1 : 0);
  }

  /** How many scopes may be held back. */
  get heldScopes(): number {
    return this.#pauses.size + this.#scopeBreakers.size;
  }

  /** How often a success has closed a breaker. */
  get recoveries(): number {
    return this.#recoveries;
  }

  /** Whether the scope's entries go only as probes. */
  isProbing(owner: string): boolean {
    return !!(this.#outage?.isOpen || this.#scopeBreakers.get(owner)?.isOpen);
  }

  resumesAt(owner: string): number {
    const pause = this.#pauses.get(owner);
    return pause ? Math.max(pause.askedUntil, pause.ownUntil) : 0;
  }

  /** Pauses a scope until `askedUntil` if the server named a time, and else for a backoff. */
  pause(owner: string, askedUntil: number | undefined, now: number): void {
    const isNew = this.resumesAt(owner) <= now;
    const pause = this.#pauses.get(owner) ?? { askedUntil: 0, ownUntil: 0, count: 0, width: 1 };
    this.#pauses.set(owner, pause);
    pause.width = 1;
    if (askedUntil !== undefined) pause.askedUntil = Math.max(pause.askedUntil, askedUntil);
    // The others that were in flight beside the first say nothing new.
    else if (isNew) pause.ownUntil = now + Math.max(1, backoffMs(++pause.count, this.backoff, Math.random()));
  }

  record(health: Health, entry: Suspect, now: number): void {
    const { owner } = entry;
    if (health === 'answered') this.#pace.recordSuccess(owner, now);
    else if (health !== 'unsent') this.#pace.recordFailure();

    if (health === 'failed' || health === 'unauthorized') {
      const breaker = this.#scopeBreakers.get(owner) ?? new Breaker(this.backoff);
      this.#scopeBreakers.set(owner, breaker);
      breaker.recordFailure(entry, now);
      // A scope that has paused by itself is no evidence against the others.
      if (breaker.isOpen && !this.#outage?.isOpen) this.#outage?.forget(owner);
      else if (health === 'failed') {
        this.#outage ??= new Breaker(this.backoff);
        this.#outage.recordFailure(entry, now);
      }
    } else if (health === 'answered') {
      if (this.isProbing(owner)) this.#recoveries++;
      this.#outage = undefined;
      this.#scopeBreakers.delete(owner);
      this.#widen(owner, now);
    }
  }

  /** Skips our own waits, and not the server's. */
  hurry(): void {
    this.#outage?.hurry();
    for (const breaker of this.#scopeBreakers.values()) breaker.hurry();
    for (const pause of this.#pauses.values()) pause.ownUntil = 0;
  }

  /**
   * How many entries to claim beyond the slots. While sends are quick and succeed, larger claims cost the
   * store less and leave no slot waiting for it. Otherwise a crash would put entries in doubt for nothing.
   */
  ahead(now: number): number {
    const recent = this.#pace.recent(now);
    // Slow sends that end together are one for each slot. Only quick ones can be more.
    return recent > this.concurrency ? Math.min(recent, MOST_AHEAD_PER_SLOT * this.concurrency) : 0;
  }

  /** How many more of a scope's entries its pause and the breakers let be in flight, probes aside. */
  room(owner: string, load: Load, now: number): number {
    if (this.resumesAt(owner) > now) return 0;
    return Math.min(
      this.#outage?.room(this.concurrency, load.total) ?? Infinity,
      this.#scopeBreakers.get(owner)?.room(this.concurrency, load.of(owner)) ?? Infinity,
      (this.#pauses.get(owner)?.width ?? Infinity) - load.of(owner),
    );
  }

  /**
   * Shares the free slots among the scopes of `pass`, and puts off those that have to wait. A scope gets at
   * `least` so many however busy the slots are, unless it is paused.
   */
  plan(pass: Pass, load: Load, least: number, now: number): Order[] {
    if (this.#outage?.isOpen) return this.#probe(this.#outage, pass, undefined, now);

    const capacity = this.concurrency + this.ahead(now);
    let free = Math.min(
      Math.max(least, capacity - load.total),
      this.#outage?.room(this.concurrency, load.total) ?? Infinity,
    );
    const shareOfSlots = Math.min(Math.ceil(this.concurrency / pass.owners.size), this.slotsPerScope);
    const shareOfCapacity = Math.ceil(capacity / pass.owners.size);
    const orders: Order[] = [];
    for (const owner of pass.owners) {
      if (free <= 0) break;
      // A scope is claimed ahead at its own pace. At that of others, a slow one would come to hold their slots.
      const earned = Math.min(this.#pace.recent(now, owner) - shareOfSlots, shareOfCapacity);
      const most = Math.max(least, Math.max(shareOfSlots, earned) - load.of(owner));
      const [order] = this.#planFor(owner, pass, load, Math.min(free, most), now);
      if (order) orders.push(order);
      free -= order?.limit ?? 0;
    }
    return orders;
  }

  #planFor(owner: string, pass: Pass, load: Load, most: number, now: number): Order[] {
    if (this.resumesAt(owner) > now) {
      pass.putOff(this.resumesAt(owner), owner);
      return [];
    }
    const breaker = this.#scopeBreakers.get(owner);
    if (breaker?.isOpen) return this.#probe(breaker, pass, owner, now);
    const limit = Math.min(most, this.room(owner, load, now));
    return limit > 0 ? [{ owner, limit }] : [];
  }

  #probe(breaker: Breaker, pass: Pass, only: string | undefined, now: number): Order[] {
    const isPaused = (owner: string): boolean => this.resumesAt(owner) > now;
    const owners = only === undefined ? pass.owners : [only];
    const probe = breaker.startProbe({ owners, isPaused, dueBy: Math.min(now, pass.startedAt) }, now);
    if (probe) return [{ owner: probe.owner, limit: 1, probe: { ...probe, breaker } }];
    pass.putOff(breaker.nextProbeAt(now), only);
    return [];
  }

  #widen(owner: string, now: number): void {
    const pause = this.#pauses.get(owner);
    if (!pause || this.resumesAt(owner) > now) return;
    pause.count = 0;
    if (++pause.width >= this.concurrency) this.#pauses.delete(owner);
  }
}
