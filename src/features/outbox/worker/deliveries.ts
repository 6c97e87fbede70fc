import { KeyedMutex } from '../../../base/mutex.js';
import { readRecord } from '../entry/record.js';
import { deliver } from '../send/deliver.js';
import type { Host, Settled } from '../send/delivery.js';
import type { Lease } from '../send/lease.js';
import type { Setup } from '../setup.js';
import { Callbacks } from './callbacks.js';
import { Dependents } from './dependents.js';
import { isProbing, OPEN, pausedUntil } from './gate.js';
import type { Gates } from './gates.js';
import type { Session } from './session.js';
import { type Demand, isStalled, nextStallAt, type Send, shareSlots } from './slots.js';

const STOPPED = 'the outbox was stopped';

/** How a claim has ended. */
export interface Ended extends Pick<Settled, 'isDelivered' | 'dueInMs'> {
  readonly owner: string;
  /** Since when the entry had been due, on the store's clock. */
  readonly dueAt: number;
  /** Other entries of the owner may have been waiting for this. */
  readonly freesOthers: boolean;
  /** The store failed, so the entry waits for its lease to end. */
  readonly failure?: { readonly error: unknown } | undefined;
}

interface Listener extends Pick<Host, 'isSlotWanted'> {
  onProgress(): void;
  onEnded(ended: Ended): void;
}

interface Claimed extends Send {
  readonly lease: Lease;
  isInCallback: boolean;
}

/** The entries that one worker has claimed, from their claim until they are settled. */
export class Deliveries {
  readonly callbacks = new Callbacks();
  readonly dependents: Dependents;

  readonly #setup: Setup;
  readonly #gates: Gates;
  readonly #session: Session;
  readonly #listener: Listener;
  readonly #claimed = new Set<Claimed>();
  /** Those that wait for a slot, by owner. */
  readonly #prefetched = new Map<string, Claimed[]>();
  /** Those that have one. */
  readonly #sending = new Map<Claimed, Send>();
  readonly #lanes = new KeyedMutex();
  #prefetch: number;

  constructor(setup: Setup, gates: Gates, session: Session, listener: Listener) {
    this.dependents = new Dependents(setup);
    this.#setup = setup;
    this.#gates = gates;
    this.#session = session;
    this.#listener = listener;
    this.#prefetch = setup.prefetch;
  }

  get hasStalled(): boolean {
    const [oldest] = this.#claimed;
    return !!oldest && isStalled(oldest, Date.now());
  }

  /** How many more entries to claim of each owner. An entry takes room until it is settled, callback included. */
  shareRoom(owners: Iterable<string>, demand: Demand): Map<string, number> {
    // What was claimed ahead is topped up once half of it has gone, so that claims come in batches.
    const isStocked = (owner: string): boolean =>
      (this.#prefetched.get(owner)?.length ?? 0) > this.#prefetch / 2;
    const wanted: Demand = (owner, held) => (isStocked(owner) ? 0 : demand(owner, held));
    return shareSlots(this.#setup.concurrency + this.#prefetch, this.#claimed, owners, wanted, Date.now());
  }

  /** How long until a delivery stalls, which makes room for other scopes. */
  nextStallInMs(): number | undefined {
    if (!this.#setup.scopes) return undefined;
    const now = Date.now();
    const at = Math.min(nextStallAt(this.#claimed, now), nextStallAt(this.#sending.values(), now));
    return at === Infinity ? undefined : at - now;
  }

  hasAnyDueBy(cutoff: number): boolean {
    return [...this.#claimed].some(({ lease }) => lease.unclaimed.dueAt <= cutoff);
  }

  add(leases: Lease[], { isHalted }: { isHalted: boolean }): void {
    for (const lease of leases) {
      const { owner } = lease.unclaimed;
      const claimed: Claimed = { owner, startedAt: Date.now(), lease, isInCallback: false };
      this.#claimed.add(claimed);
      if (isHalted) lease.halt(STOPPED);
      if (isHalted || this.#prefetch === 0) void this.#deliver(claimed);
      else if (!this.#prefetched.get(owner)?.push(claimed)) this.#prefetched.set(owner, [claimed]);
    }
    this.startPrefetched();
    // Another client has added entries with no key. A crash must not leave those in doubt unsent.
    if (this.#prefetch > 0 && leases.some(({ unclaimed }) => readRecord(unclaimed)?.keyless)) {
      this.#prefetch = 0;
      this.#releasePrefetched();
    }
  }

  /** Gives the free slots to entries that were claimed ahead. */
  startPrefetched(): void {
    if (this.#prefetched.size === 0) return;
    const demand: Demand = (owner) => this.#prefetched.get(owner)?.length ?? 0;
    const { concurrency } = this.#setup;
    const shares = shareSlots(
      concurrency,
      this.#sending.values(),
      this.#prefetched.keys(),
      demand,
      Date.now(),
    );
    for (const [owner, count] of shares) {
      const queue = this.#prefetched.get(owner) ?? [];
      const starting = queue.splice(0, count);
      this.#prefetched.delete(owner);
      if (queue.length > 0) this.#prefetched.set(owner, queue);
      for (const claimed of starting) void this.#deliver(claimed);
    }
  }

  /** Starts no further attempt for an entry that has been discarded. */
  abandon(owner: string, id: string): void {
    for (const { lease } of this.#claimed) {
      const entry = lease.unclaimed;
      if (entry.owner === owner && entry.id === id) lease.halt('its outbox entry was discarded');
    }
  }

  /** Starts no further attempt for any entry. */
  halt(): void {
    for (const { lease } of this.#claimed) lease.halt(STOPPED);
    this.#releasePrefetched();
  }

  /** Ends the attempts that were in flight at the halt, and the renewal of their leases. */
  abort(): void {
    for (const { lease } of this.#halted()) {
      lease.abort(STOPPED);
      lease.end();
    }
  }

  /** Whether all that was halted is over. */
  isDrained({ butForCallbacks }: { butForCallbacks: boolean }): boolean {
    return this.#halted().every(({ isInCallback }) => butForCallbacks && isInCallback);
  }

  #halted(): Claimed[] {
    return [...this.#claimed].filter(({ lease }) => lease.isHalted);
  }

  #releasePrefetched(): void {
    const waiting = [...this.#prefetched.values()].flat();
    this.#prefetched.clear();
    for (const claimed of waiting) {
      claimed.lease.halt(STOPPED);
      void this.#deliver(claimed);
    }
  }

  /** Never rejects. */
  async #deliver(claimed: Claimed): Promise<void> {
    const { owner, lease } = claimed;
    const { id, lane, dueAt } = lease.unclaimed;
    this.#sending.set(claimed, { owner, startedAt: Date.now() });
    // The store moves a lane on as soon as its front is discarded, although that may still be in flight.
    const turn =
      lane === null || lease.unclaimed.reason !== null ? undefined : this.#lanes.lock(owner + lane);
    let settled: Settled = {};
    let failure: Ended['failure'];
    try {
      if (turn) await turn.acquired;
      settled = await deliver(this.#setup, lease, this.#hostFor(claimed, turn?.release));
    } catch (error) {
      failure = { error };
    }
    turn?.release();
    lease.end();

    const wasClosed = this.#gates.of(owner) !== OPEN;
    const { health, dueInMs } = failure ? { health: 'failed', dueInMs: this.#setup.lease } : settled;
    const untried = lease.unclaimed.attempts === 0;
    if (health === 'answered') this.#gates.record(owner, { type: 'answered' });
    if (health === 'failed')
      this.#gates.record(owner, { type: 'failed', id, untried, dueAt: dueInMs && Date.now() + dueInMs });
    const waking = this.dependents.onSettled(lease.unclaimed, settled);
    if (waking) await waking;

    this.#claimed.delete(claimed);
    this.#freeSlot(claimed);
    const freesOthers = !!turn || wasClosed || !!settled.isReleased || !!waking;
    this.#listener.onEnded({ ...settled, owner, dueAt, freesOthers, failure });
  }

  #freeSlot(claimed: Claimed): void {
    if (this.#sending.delete(claimed)) this.startPrefetched();
  }

  #hostFor(claimed: Claimed, leaveLane: (() => void) | undefined): Host {
    const { owner, lease } = claimed;
    return {
      isGateClosed: (isRetry) => {
        const gate = this.#gates.of(owner);
        return pausedUntil(gate) > Date.now() || (isProbing(gate) && (isRetry || !lease.terms.isProbe));
      },
      isSlotWanted: () => this.#prefetched.size > 0 || this.#listener.isSlotWanted(),
      allows: () => this.#session.allows(owner),
      pause: (askedMs) => this.#gates.pause(owner, askedMs),
      runCallback: (callback) => this.callbacks.run(callback),
      enter: (stage) => {
        claimed.isInCallback = stage === 'callback';
        leaveLane?.();
        if (stage === 'storing') this.#freeSlot(claimed);
        if (lease.isHalted) this.#listener.onProgress();
      },
    };
  }
}
