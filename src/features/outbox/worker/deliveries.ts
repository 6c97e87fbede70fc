import { KeyedMutex } from '../../../base/mutex.js';
import type { DueEntry } from '../../../stores/store.js';
import { deliver } from '../send/deliver.js';
import type { DeliveryEnd, Host } from '../send/delivery.js';
import type { Lease } from '../send/lease.js';
import type { Setup } from '../setup.js';
import { Callbacks } from './callbacks.js';
import { Dependents } from './dependents.js';
import { isProbing, OPEN, pausedUntil } from './gate.js';
import type { Gates } from './gates.js';
import type { Session } from './session.js';
import { type Demand, isStalled, type Send, STALLED_MS, shareSlots } from './slots.js';

const STOPPED = 'the outbox was stopped';

const lapseMessage = (leaseMs: number): string =>
  `An entry's lease of ${leaseMs} ms ran out, because the store or the process was too slow to renew it. Set a longer lease.`;

export interface ClaimResult {
  /** The entry as it was before the claim. */
  readonly entry: DueEntry;
  readonly settled: DeliveryEnd;
  /** Other entries of the owner may have been waiting for this one. */
  readonly freesOthers: boolean;
  /** The store failed, so the entry waits for its lease to end. */
  readonly failure: { readonly error: unknown } | undefined;
}

interface Listener extends Pick<Host, 'isSlotWanted'> {
  onProgress(): void;
  onResult(result: ClaimResult): void;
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
  /** In the order claimed. */
  readonly #claimed = new Set<Claimed>();
  readonly #lanes = new KeyedMutex();
  /** `onError` is told of a lapse once, until the API has responded to an entry again. */
  #hasToldOfLapse = false;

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
    const next = [...this.#claimed].find((claimed) => !isStalled(claimed, now));
    return next && next.startedAt + STALLED_MS - now;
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

  /** Whether every halted delivery has ended. */
  isDrained({ butForCallbacks }: { butForCallbacks: boolean }): boolean {
    return this.#halted().every(({ isInCallback }) => butForCallbacks && isInCallback);
  }

  #halted(): Claimed[] {
    return [...this.#claimed].filter(({ lease }) => lease.isHalted);
  }

  /** Never rejects. */
  async #deliver(claimed: Claimed): Promise<void> {
    const { owner, lease, startedAt } = claimed;
    const entry = lease.unclaimed;
    // The store moves a lane on as soon as its first entry is discarded, although that may still be in flight.
    const turn =
      entry.lane === null || entry.reason !== null ? undefined : this.#lanes.lock(owner + entry.lane);
    let settled: DeliveryEnd;
    let failure: ClaimResult['failure'];
    try {
      if (turn) await turn.acquired;
      settled = await deliver(this.#setup, lease, this.#hostFor(claimed, turn?.release));
    } catch (error) {
      failure = { error };
      settled = { health: 'failed' };
    }
    turn?.release();
    lease.end();
    if (lease.hasLapsed && !this.#hasToldOfLapse)
      this.#setup.report(new Error(lapseMessage(this.#setup.lease)));
    this.#hasToldOfLapse = lease.hasLapsed || (this.#hasToldOfLapse && settled.health !== 'responded');

    const wasClosed = this.#gates.of(owner) !== OPEN;
    const dueInMs = failure ? this.#setup.lease : settled.dueInMs;
    const dueAt = dueInMs && Date.now() + dueInMs;
    if (settled.health) this.#gates.record(owner, { type: settled.health, entry, startedAt, dueAt });
    const waking = this.dependents.onSettled(entry, settled);
    if (waking) await waking;

    this.#claimed.delete(claimed);
    const freesOthers = !!turn || wasClosed || !!settled.isReleased || !!waking;
    this.#listener.onResult({ entry, settled, freesOthers, failure });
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
      runCallback: (callback) => {
        claimed.isInCallback = true;
        leaveLane?.();
        if (lease.isHalted) this.#listener.onProgress();
        return this.callbacks.run(callback).finally(() => (claimed.isInCallback = false));
      },
    };
  }
}
