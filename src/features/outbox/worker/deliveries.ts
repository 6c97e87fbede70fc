import { KeyedMutex } from '../../../base/mutex.js';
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
  readonly #lanes = new KeyedMutex();
  #wasClaimLate = false;

  constructor(setup: Setup, gates: Gates, session: Session, listener: Listener) {
    this.dependents = new Dependents(setup);
    this.#setup = setup;
    this.#gates = gates;
    this.#session = session;
    this.#listener = listener;
  }

  get hasStalled(): boolean {
    const [oldest] = this.#claimed;
    return !!oldest && isStalled(oldest, Date.now());
  }

  /** How many more entries to claim of each owner. An entry takes room until it is settled, callback included. */
  shareRoom(owners: Iterable<string>, demand: Demand): Map<string, number> {
    return shareSlots(this.#setup.concurrency, this.#claimed, owners, demand, Date.now());
  }

  /** How long until a delivery stalls, which makes room for other scopes. */
  nextStallInMs(): number | undefined {
    if (!this.#setup.scopes) return undefined;
    const now = Date.now();
    const at = nextStallAt(this.#claimed, now);
    return at === Infinity ? undefined : at - now;
  }

  hasAnyDueBy(cutoff: number): boolean {
    return [...this.#claimed].some(({ lease }) => lease.unclaimed.dueAt <= cutoff);
  }

  add(leases: Lease[], { isHalted }: { isHalted: boolean }): void {
    if (leases.length > 0) this.#reportLateClaim(leases.some((lease) => !lease.allowsAttempt));
    for (const lease of leases) {
      const { owner } = lease.unclaimed;
      const claimed: Claimed = { owner, startedAt: Date.now(), lease, isInCallback: false };
      this.#claimed.add(claimed);
      if (isHalted) lease.halt(STOPPED);
      void this.#deliver(claimed);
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

  /** Tells `onError` once, until a claim is in time again. */
  #reportLateClaim(isLate: boolean): void {
    const { lease, report } = this.#setup;
    if (isLate && !this.#wasClaimLate)
      report(
        new Error(
          `Entries were not sent, because the store took longer to claim them than their lease of ${lease} ms. Set a longer lease.`,
        ),
      );
    this.#wasClaimLate = isLate;
  }

  #halted(): Claimed[] {
    return [...this.#claimed].filter(({ lease }) => lease.isHalted);
  }

  /** Never rejects. */
  async #deliver(claimed: Claimed): Promise<void> {
    const { owner, lease } = claimed;
    const { id, lane, dueAt } = lease.unclaimed;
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
    if (health === 'failed') {
      const facts = { id, startedAt: claimed.startedAt, wasUntried: lease.unclaimed.attempts === 0 };
      this.#gates.record(owner, { type: 'failed', ...facts, dueAt: dueInMs && Date.now() + dueInMs });
    } else if (health) this.#gates.record(owner, { type: 'responded' });
    const waking = this.dependents.onSettled(lease.unclaimed, settled);
    if (waking) await waking;

    this.#claimed.delete(claimed);
    const freesOthers = !!turn || wasClosed || !!settled.isReleased || !!waking;
    this.#listener.onEnded({ ...settled, owner, dueAt, freesOthers, failure });
  }

  #hostFor(claimed: Claimed, leaveLane: (() => void) | undefined): Host {
    const { owner, lease } = claimed;
    return {
      isGateClosed: (isRetry) => {
        const gate = this.#gates.of(owner);
        return pausedUntil(gate) > Date.now() || (isProbing(gate) && (isRetry || !lease.terms.isProbe));
      },
      isSlotWanted: () => this.#listener.isSlotWanted(),
      allows: () => this.#session.allows(owner),
      pause: (askedMs) => this.#gates.pause(owner, askedMs),
      runCallback: (callback) => this.callbacks.run(callback),
      enter: (stage) => {
        claimed.isInCallback = stage === 'callback';
        leaveLane?.();
        if (lease.isHalted) this.#listener.onProgress();
      },
    };
  }
}
