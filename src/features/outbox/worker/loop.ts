import { randomId } from '../../../base/ids.js';
import { claimToken } from '../entry/state.js';
import { isOffline } from '../send/hold.js';
import { Lease } from '../send/lease.js';
import type { Setup } from '../setup.js';
import { Condition } from './condition.js';
import { type ClaimResult, Deliveries } from './deliveries.js';
import { choicesAt, isProbing, nextChangeAt, roomAt } from './gate.js';
import type { Gates } from './gates.js';
import type { DueScopes } from './scopes.js';
import type { Session } from './session.js';
import type { Demand } from './slots.js';

/** A request to send entries. `start` asks for all that come due, and `flush` for those that were due by a cutoff. */
export interface Run {
  readonly scopes: DueScopes;
  /** On the store's clock. The run ends once every entry that was due by then is settled or has to wait. */
  cutoff: number | undefined;
  /** Nothing more is claimed for a run that is not wanted. */
  isWanted: boolean;
  /** An owner may have more to send at this time on our clock. */
  visitAt?(owner: string, at: number): void;
  onDelivered?(): void;
  /** The store has failed. */
  onError(error: unknown): void;
  onEnd?(): void;
}

const covers = ({ cutoff = Infinity }: Run, dueAt: number): boolean => dueAt <= cutoff;

/** Claims what is due for the free slots, and sleeps until something changes. It ends with its last run. */
export class Loop {
  readonly runs = new Set<Run>();
  readonly deliveries: Deliveries;
  /** Notified whenever a turn or a delivery has got further. */
  readonly progress = new Condition();

  readonly #setup: Setup;
  readonly #gates: Gates;
  #isTurning = false;
  #hasNews = false;
  /** How many turns have handed out slots. */
  #turns = 0;
  /** The run whose turn it is. */
  #current: Run | undefined;

  constructor(setup: Setup, gates: Gates, session: Session) {
    this.#setup = setup;
    this.#gates = gates;
    this.deliveries = new Deliveries(setup, gates, session, {
      isSlotWanted: () =>
        [...this.runs].every((run) => run.cutoff === undefined && run.scopes.owners.size > 0),
      onProgress: () => this.wake(),
      onResult: (result) => this.#onResult(result),
    });
  }

  /** Whether a run that is no longer wanted may still be claiming entries. */
  get isWindingDown(): boolean {
    return this.#current?.isWanted === false;
  }

  add(run: Run): void {
    this.runs.add(run);
    run.scopes.visitAll();
    if (!this.#isTurning) void this.#turnWhileWanted();
  }

  wake(): void {
    this.#hasNews = true;
    this.progress.notify();
  }

  async #turnWhileWanted(): Promise<void> {
    this.#isTurning = true;
    while (this.runs.size > 0) {
      this.#hasNews = false;
      // Flushes come first, or a started outbox that is never idle would leave them no slot.
      for (const run of [...this.runs].sort((a, b) => (a.cutoff ?? Infinity) - (b.cutoff ?? Infinity))) {
        this.#current = run;
        await this.#turn(run).catch((error) => run.onError(error));
        this.#current = undefined;
        this.progress.notify();
        if (this.#isDone(run) && this.runs.delete(run)) run.onEnd?.();
      }
      await this.progress.until(() => this.#hasNews || this.runs.size === 0, this.deliveries.nextStallInMs());
    }
    this.#isTurning = false;
  }

  #isDone({ cutoff, isWanted, scopes }: Run): boolean {
    if (cutoff === undefined) return !isWanted;
    return (!isWanted || scopes.isEmpty || isOffline()) && !this.deliveries.hasAnyDueBy(cutoff);
  }

  async #turn(run: Run): Promise<void> {
    if (!run.isWanted || isOffline()) return;
    await run.scopes.search(run.cutoff, this.#gates.closedCount);
    if (!run.isWanted) return;

    const demand: Demand = (owner, held) => this.#room(run, owner, held);
    const shares = [...this.deliveries.shareRoom(this.#orderOf(run), demand)];
    if (shares.length === 0) return;
    this.#turns++;
    // Slots that find no entry go to the next owners in the next turn.
    this.#hasNews = true;
    const permitted = shares.filter(([owner]) => run.scopes.takeTurn(owner));
    const claims = await Promise.allSettled(
      permitted.map(([owner, limit]) => this.#claim(run, owner, limit)),
    );
    const leases = claims.flatMap((claim) => (claim.status === 'fulfilled' ? claim.value : []));
    // Reading the stored pauses only once there is something to send keeps an idle worker to one query a poll.
    if (leases.length > 0) await this.#gates.refresh();
    this.deliveries.add(leases, { isHalted: !run.isWanted });
    for (const claim of claims) if (claim.status === 'rejected') throw claim.reason;
  }

  /**
   * The owners, in the order in which they get slots. Failing scopes use their slots slowly. So while some are
   * failing, every other turn serves the newest healthy scope first.
   */
  #orderOf({ scopes }: Run): Iterable<string> {
    const isAnyFailing = this.#gates.closedCount > 0 || this.deliveries.hasStalled;
    if (!isAnyFailing || this.#turns % 2 === 0) return scopes.owners;
    const isFailing = (owner: string): boolean => this.#gates.of(owner).failures > 0;
    const all = [...scopes.owners];
    return [...all.filter((owner) => !isFailing(owner)).reverse(), ...all.filter(isFailing)];
  }

  /** An owner that can send nothing, and has no delivery whose end could change that, leaves the queue. */
  #room(run: Run, owner: string, held: number): number {
    const [gate, now] = [this.#gates.of(owner), Date.now()];
    const room = roomAt(gate, held, this.#setup.concurrency, now);
    if (room <= 0 && held === 0) {
      run.scopes.owners.delete(owner);
      run.visitAt?.(owner, nextChangeAt(gate, now));
    }
    return room;
  }

  async #claim(run: Run, owner: string, limit: number): Promise<Lease[]> {
    const { entries, lease: leaseMs } = this.#setup;
    const gate = this.#gates.of(owner);
    for (const choice of choicesAt(gate, Date.now())) {
      const request = { token: claimToken(randomId()), leaseMs, limit, dueBy: run.cutoff, ...choice };
      const askedAt = Date.now();
      const claim = await entries.claim(owner, request);
      this.#gates.clockOffset = claim.now - Date.now();
      // A full claim may have left more behind.
      if (claim.entries.length === limit) run.scopes.owners.add(owner);
      const terms = { request, askedAt, claimedAt: claim.now, isProbe: isProbing(gate) };
      if (claim.entries.length > 0) return claim.entries.map((entry) => new Lease(this.#setup, entry, terms));
    }
    run.visitAt?.(owner, nextChangeAt(gate, Date.now()));
    return [];
  }

  #onResult({ entry, settled, freesOthers, failure }: ClaimResult): void {
    const { owner, dueAt } = entry;
    const { isDelivered, dueInMs } = settled;
    const runs = [...this.runs].filter((run) => covers(run, dueAt));
    if (failure && runs.length === 0) this.#setup.report(failure.error);
    for (const run of runs) {
      if (failure) run.onError(failure.error);
      if (isDelivered) run.onDelivered?.();
      if (freesOthers) run.scopes.visit(owner);
      if (dueInMs !== undefined) run.visitAt?.(owner, Date.now() + dueInMs);
    }
    this.wake();
  }
}
