import type { Lock } from '../../base/mutex.js';
import type { Awaitable } from '../../base/types.js';
import type { NextAttempt } from '../../core/guard.js';
import type { Context } from './context.js';
import type { Lease } from './lease.js';
import type { Ended } from './pass.js';
import type { SharedPauses } from './pauses.js';
import { isOffline, type Permission } from './permission.js';
import type { Result } from './result.js';
import { type Health, healthOf, pausesScope } from './rules.js';
import { sendEntry } from './send.js';
import { giveBack, handOver, type Kept, keep, reportParked } from './settle.js';
import type { Slots } from './slots.js';
import type { Order, Throttle } from './throttle.js';
import type { ParkReason } from './types.js';

/** What the deliveries of one worker share. */
export interface WorkerParts {
  readonly context: Context;
  readonly throttle: Throttle;
  readonly slots: Slots;
  readonly pauses: SharedPauses;
  readonly permission: Permission;
  /** Other entries are waiting for a slot, and no flush is waiting for this one's retries. */
  isSlotWanted(): boolean;
  /** A delivery has freed its slot, or has moved on while `stop` may be waiting for it. */
  onStage(): void;
}

/** A shorter wait for a retry costs less than storing the entry and claiming it again. */
const WORTH_STORING_MS = 100;

/** It holds one of the worker's slots in the first two. */
export type Stage = 'sending' | 'handing over' | 'storing' | 'reporting';

type Ending = Omit<Ended, 'owner' | 'dueAt'>;

/** One claimed entry on its way: send, then hand over and delete, or keep. */
export class Delivery {
  readonly lease: Lease;
  stage: Stage = 'sending';
  readonly #parts: WorkerParts;
  #probe: Order['probe'];

  constructor(parts: WorkerParts, lease: Lease, probe: Order['probe']) {
    this.lease = lease;
    this.#parts = parts;
    this.#probe = probe;
  }

  /** `lane` is its turn in its lane. Never rejects. */
  async run(lane: Lock | undefined): Promise<Ended> {
    const { owner, entry } = this.lease.claimed;
    try {
      return { owner, dueAt: entry.dueAt, ...(await this.#deliver(lane)) };
    } catch (error) {
      if (this.stage === 'sending') this.#record('failed', this.#parts.context.lease);
      return { owner, dueAt: entry.dueAt, failure: { error } };
    } finally {
      this.#endProbe('not tried');
      lane?.release();
      this.lease.release();
      this.#parts.slots.release(this.lease);
    }
  }

  async #deliver(lane: Lock | undefined): Promise<Ending> {
    const { context, slots, pauses } = this.#parts;
    const { lease } = this;
    const { owner, entry, token } = lease.claimed;
    if (!(await slots.acquire(lease, !!this.#probe))) return this.#giveBack();
    if (entry.reason !== null)
      return this.#report({ ...entry, reason: entry.reason as ParkReason }, undefined);

    if (lane) await lane.acquired;
    const result = await sendEntry(context, lease, (next) => this.#veto(next));
    lane?.release();
    const verdict = result.report?.verdict;
    if (verdict && pausesScope(verdict)) await pauses.pause(owner, verdict.askedMs, lease.claimed);
    if (result.disposition !== 'delivered') return this.#keep(result);

    this.#enter('handing over');
    if (!(await handOver(context, lease, result))) {
      this.#enter('sending');
      return this.#keep({ ...result, disposition: 'pending', error: undefined, failedIn: 'onDelivered' });
    }
    this.#record('answered');
    this.#enter('storing');
    return { delivered: await context.entries.remove(owner, entry.id, token) };
  }

  async #keep(result: Result): Promise<Ending> {
    const { context } = this.#parts;
    const { lease } = this;
    const kept = await keep(context, lease, result);
    this.#record(lease.isHalted ? 'unsent' : healthOf(result), kept?.delayMs);
    if (!kept?.reason) return { dueInMs: kept?.delayMs };
    return context.onParked ? this.#report(kept, result.error) : {};
  }

  async #giveBack(): Promise<Ending> {
    this.#enter('storing');
    await giveBack(this.#parts.context, this.lease);
    return { isGivenBack: true };
  }

  async #report(parked: Omit<Kept, 'delayMs'>, error: Result['error']): Promise<Ending> {
    this.#endProbe('not tried');
    this.#enter('reporting');
    return { dueInMs: await reportParked(this.#parts.context, this.lease, parked, error) };
  }

  #veto({ after, delayMs, credentials }: NextAttempt): Awaitable<string | undefined> {
    const { throttle, permission } = this.#parts;
    const { owner } = this.lease.claimed;
    // A probe is one attempt, and one more if that renews its credentials.
    if (after && after.diagnosis !== 'unauthorized' && (this.#probe || throttle.isProbing(owner)))
      return 'paused';
    if (delayMs >= WORTH_STORING_MS && this.#parts.isSlotWanted()) return 'slot wanted';
    return delayMs === 0 && permission.isNeeded ? this.#askPermission(credentials) : this.#reasonToWait();
  }

  async #askPermission(credentials: NextAttempt['credentials']): Promise<string | undefined> {
    const { context, throttle, permission } = this.#parts;
    const { owner } = this.lease.claimed;
    if (await permission.allows(owner, credentials ?? {})) return this.#reasonToWait();
    // If only the attempt's credentials have shown it, the next entry would be claimed just to be held too.
    if (credentials && !context.canSend) throttle.pause(owner, undefined, Date.now());
    return 'not allowed';
  }

  #reasonToWait(): string | undefined {
    if (this.#parts.throttle.resumesAt(this.lease.claimed.owner) > Date.now()) return 'paused';
    return isOffline() ? 'offline' : undefined;
  }

  #enter(stage: Stage): void {
    this.stage = stage;
    const freesSlot = stage === 'storing' || stage === 'reporting';
    if (freesSlot) this.#parts.slots.release(this.lease);
    if (freesSlot || this.lease.isHalted) this.#parts.onStage();
  }

  /** Tells the throttle how it went, and so ends the probe if it is one. */
  #record(health: Health, dueInMs = 0): void {
    const { owner, entry } = this.lease.claimed;
    const now = Date.now();
    this.#endProbe(health === 'unsent' ? 'not tried' : 'tried');
    this.#parts.throttle.record(
      health,
      { owner, id: entry.id, queuedAt: entry.dueAt, dueAt: now + dueInMs + 1 },
      now,
    );
  }

  #endProbe(result: 'tried' | 'not tried'): void {
    this.#probe?.breaker.endProbe(this.#probe, result, Date.now());
    this.#probe = undefined;
  }
}
