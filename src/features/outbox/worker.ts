import { KeyedMutex } from '../../base/mutex.js';
import { ignore } from '../../base/quietly.js';
import { scopeOf } from '../intents/owner.js';
import { Condition } from './condition.js';
import type { Context } from './context.js';
import { Delivery, type WorkerParts } from './delivery.js';
import { type Claimed, Lease } from './lease.js';
import type { Ended, Pass } from './pass.js';
import { SharedPauses } from './pauses.js';
import { isOffline, Permission } from './permission.js';
import { Renewals } from './renewals.js';
import { Slots } from './slots.js';
import { type Order, Throttle } from './throttle.js';
import { claimToken } from './tokens.js';

const STOPPED = 'the outbox was stopped';

/** A delete holds no slot, but a store that falls this far behind gets no more of them. */
const DELETES_PER_SLOT = 16;

/** The slots in which one outbox sends. Its flushes and its background loop share them. */
export class Worker {
  readonly passes = new Set<Pass>();
  readonly pauses: SharedPauses;
  readonly permission: Permission;
  /** Notified when a round or a delivery has got further. */
  readonly progress = new Condition();

  readonly #context: Context;
  readonly #throttle: Throttle;
  readonly #slots: Slots;
  readonly #parts: WorkerParts;
  readonly #deliveries = new Set<Delivery>();
  readonly #lanes = new KeyedMutex();
  #lastRound: Promise<unknown> = Promise.resolve();
  /** The pass whose round is under way. */
  #filling: Pass | undefined;
  #recoveriesSeen = 0;

  constructor(context: Context) {
    const throttle = new Throttle(context.concurrency, context.settings.retry, !!context.scopes);
    this.pauses = new SharedPauses(context, throttle);
    this.permission = new Permission(context);
    this.#context = context;
    this.#throttle = throttle;
    this.#slots = new Slots(context.concurrency, throttle);
    const { pauses, permission } = this;
    this.#parts = {
      context,
      throttle,
      slots: this.#slots,
      pauses,
      permission,
      isSlotWanted: () => [...this.passes].every((pass) => pass.isEndless && pass.owners.size > 0),
      onStage: () => this.#wakePasses(),
    };
  }

  /**
   * Waits for a free slot, claims what is due and starts to send it. Rounds run in the order asked for.
   * Resolves to whether another round may get further at once.
   */
  fill(pass: Pass): Promise<boolean> {
    const round = this.#lastRound.then(async () => {
      await this.progress.until(() => this.#wantsMore() || !pass.isWanted);
      if (!pass.isWanted || isOffline()) return false;
      this.#filling = pass;
      try {
        return await this.#round(pass);
      } finally {
        this.#filling = undefined;
        this.progress.notify();
      }
    });
    // Whoever asked for a round hears of its failure.
    this.#lastRound = round.catch(ignore);
    return round;
  }

  hasWorkOf(pass: Pass): boolean {
    return [...this.#deliveries].some(({ lease }) => pass.covers(lease.claimed.entry.dueAt));
  }

  /** Skips the worker's own waits. */
  hurry(): void {
    this.#throttle.hurry();
  }

  /** Starts no further attempt for an entry that has been discarded. */
  abandon(owner: string, id: string): void {
    for (const { lease } of this.#deliveries) {
      if (lease.claimed.owner === owner && lease.claimed.entry.id === id)
        lease.halt('its outbox entry was discarded');
    }
  }

  /** Stops every pass, and starts no further attempt for what they have claimed. */
  halt(): void {
    for (const pass of this.passes) pass.stop();
    for (const { lease } of this.#deliveries) lease.halt(STOPPED);
    this.#slots.advance();
    this.progress.notify();
  }

  /** Ends the attempts that were in flight at the halt, and the renewal of their leases. */
  abort(): void {
    for (const { lease } of this.#halted()) {
      lease.abort(STOPPED);
      lease.release();
    }
  }

  /** Whether all that was halted is over. */
  isDrained({ butForCallbacks }: { butForCallbacks: boolean }): boolean {
    const isInCallback = ({ stage }: Delivery): boolean => stage === 'handing over' || stage === 'reporting';
    const left = this.#halted().filter((delivery) => !(butForCallbacks && isInCallback(delivery)));
    return left.length === 0 && this.#filling?.isWanted !== false;
  }

  #halted(): Delivery[] {
    return [...this.#deliveries].filter(({ lease }) => lease.isHalted);
  }

  /** Entries that were claimed ahead are let run down by half, so that the next claim is a large one. */
  #wantsMore(): boolean {
    const { concurrency } = this.#context;
    const claimed = this.#slots.claimed.total;
    if (claimed >= concurrency + this.#throttle.ahead(Date.now()) / 2) return false;
    const storing = [...this.#deliveries].filter(({ stage }) => stage === 'storing');
    return storing.length < concurrency * DELETES_PER_SLOT;
  }

  async #round(pass: Pass): Promise<boolean> {
    const hasSearched = await pass.findOwners(this.#throttle.heldScopes);
    if (!pass.isWanted) return false;
    const ownersBefore = pass.owners.size;
    // A flush that has nothing in hand ends unless it claims, so other entries must not crowd it out.
    const least = pass.isEndless || this.hasWorkOf(pass) ? 0 : 1;
    const orders = this.#throttle.plan(pass, this.#slots.claimed, least, Date.now());
    const hasPutOff = pass.owners.size < ownersBefore;
    for (const { owner } of orders) pass.takeTurn(owner);

    const token = claimToken();
    const claims = await Promise.allSettled(orders.map((order) => this.#claim(pass, order, token)));
    const claimed = claims.map((claim) => (claim.status === 'fulfilled' ? claim.value : []));
    const first = claimed.find((own) => own.length > 0)?.[0];
    if (first) await this.pauses.refresh(first.storeAt);

    const renewals = new Renewals(this.#context.lease);
    orders.forEach(({ owner, limit, probe }, index) => {
      const own = claimed[index] ?? [];
      // A probe that looked at one entry, or one part of the queue, says nothing of the rest.
      if (own.length === limit || (probe?.id ?? probe?.dueBy) !== undefined) pass.owners.add(owner);
      if (own.length === 0) probe?.breaker.endProbe(probe, 'none due', Date.now());
      for (const entry of own) this.#start(new Lease(this.#context, entry, renewals), probe, pass);
    });
    for (const claim of claims) if (claim.status === 'rejected') throw claim.reason;
    return hasSearched || hasPutOff || orders.length > 0;
  }

  async #claim(pass: Pass, { owner, limit, probe }: Order, token: string): Promise<Claimed[]> {
    const { entries, lease: leaseMs, scopes } = this.#context;
    const { permission } = this;
    if (permission.isNeeded) {
      const asked =
        scopes && pass.isEndless
          ? permission.allowsSoon(owner, () => pass.visit(owner))
          : permission.allows(owner);
      if (!(await asked)) return [];
    }
    const dueBy = probe?.dueBy !== undefined && pass.covers(probe.dueBy) ? probe.dueBy : pass.dueBy;
    const askedAt = Date.now();
    const untried = probe?.kind === 'trial';
    const claim = await entries.claim(owner, { token, leaseMs, limit, dueBy, id: probe?.id, untried });
    const scope = scopeOf(owner);
    return claim.entries.map((entry) => ({ owner, scope, entry, token, storeAt: claim.now, askedAt }));
  }

  #start(lease: Lease, probe: Order['probe'], pass: Pass): void {
    const { owner, entry } = lease.claimed;
    const delivery = new Delivery(this.#parts, lease, probe);
    if (!pass.isWanted) lease.halt(STOPPED);
    this.#deliveries.add(delivery);
    // The store moves a lane on as soon as its front is discarded, although that may still be in flight.
    const lane =
      entry.lane === null || entry.reason !== null ? undefined : this.#lanes.lock(owner + entry.lane);
    void delivery.run(lane).then((ended) => this.#end(delivery, ended, !!lane || !!probe));
  }

  /** `freesOthers` says that other entries of its owner may have been waiting for it. */
  #end(delivery: Delivery, ended: Ended, freesOthers: boolean): void {
    this.#deliveries.delete(delivery);
    for (const pass of this.passes) {
      if (!pass.covers(ended.dueAt)) continue;
      pass.onEnded(ended);
      if (freesOthers || ended.isGivenBack) pass.visit(ended.owner);
    }
    this.#wakePasses();
  }

  #wakePasses(): void {
    const hasRecovered = this.#recoveriesSeen < this.#throttle.recoveries;
    this.#recoveriesSeen = this.#throttle.recoveries;
    for (const pass of this.passes) hasRecovered ? pass.visitAll() : pass.wake();
    this.progress.notify();
  }
}
