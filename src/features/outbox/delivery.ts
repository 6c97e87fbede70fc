import type { Lock } from '../../base/mutex.js';
import type { NextAttempt } from '../../core/guard.js';
import type { Context } from './context.js';
import { type Claimed, Lease } from './lease.js';
import type { Ended } from './pass.js';
import type { SharedPauses } from './pauses.js';
import { isOffline, type Permission } from './permission.js';
import type { Result } from './result.js';
import { type Health, healthOf, pausesScope } from './rules.js';
import { sendEntry } from './send.js';
import { handOver, type Kept, keep, reportParked } from './settle.js';
import type { Order, Throttle } from './throttle.js';
import type { ParkReason } from './types.js';

/** What the deliveries of one worker share. */
export interface Crew {
  readonly context: Context;
  readonly throttle: Throttle;
  readonly pauses: SharedPauses;
  readonly permission: Permission;
  /** The delivery has moved on to another stage. */
  onStage(delivery: Delivery): void;
}

/** It holds one of the worker's slots in the first two. */
export type Stage = 'sending' | 'handing over' | 'deleting' | 'reporting';

/** One claimed entry on its way: send, then hand over and delete, or keep. */
export class Delivery {
  readonly lease: Lease;
  stage: Stage = 'sending';
  readonly #crew: Crew;
  #probe: Order['probe'];

  constructor(crew: Crew, claimed: Claimed, probe: Order['probe']) {
    this.lease = new Lease(crew.context, claimed);
    this.#crew = crew;
    this.#probe = probe;
  }

  /** `lane` is its turn in its lane. Never rejects. */
  async run(lane: Lock | undefined): Promise<Ended> {
    const { owner, entry } = this.lease.claimed;
    try {
      return { owner, dueAt: entry.dueAt, ...(await this.#deliver(lane)) };
    } catch (error) {
      if (this.stage === 'sending') this.#record('failed', this.#crew.context.lease);
      return { owner, dueAt: entry.dueAt, failure: { error } };
    } finally {
      this.#record('unsent');
      lane?.release();
      this.lease.release();
    }
  }

  async #deliver(lane: Lock | undefined): Promise<Pick<Ended, 'delivered' | 'dueInMs'>> {
    const { context, pauses } = this.#crew;
    const { lease } = this;
    const { owner, entry, token } = lease.claimed;
    if (entry.reason !== null)
      return this.#report({ ...entry, reason: entry.reason as ParkReason }, undefined);

    await lane?.acquired;
    let result = await sendEntry(context, lease, (next) => this.#veto(next));
    lane?.release();
    const verdict = result.report?.verdict;
    if (verdict && pausesScope(verdict)) await pauses.pause(owner, verdict.askedMs, lease.claimed);

    if (result.disposition === 'delivered') {
      this.#enter('handing over');
      if (await handOver(context, lease, result)) {
        this.#record('answered');
        this.#enter('deleting');
        return { delivered: await context.entries.remove(owner, entry.id, token) };
      }
      this.#enter('sending');
      result = { ...result, disposition: 'pending', error: undefined, failedIn: 'onDelivered' };
    }

    const kept = await keep(context, lease, result);
    this.#record(lease.isHalted ? 'unsent' : healthOf(result), kept?.delayMs);
    if (!kept?.reason) return { dueInMs: kept?.delayMs };
    return context.onParked ? this.#report(kept, result.error) : {};
  }

  async #report(parked: Omit<Kept, 'delayMs'>, error: Result['error']): Promise<Pick<Ended, 'dueInMs'>> {
    this.#record('unsent');
    this.#enter('reporting');
    return { dueInMs: await reportParked(this.#crew.context, this.lease, parked, error) };
  }

  async #veto({ after, delayMs, credentials }: NextAttempt): Promise<string | undefined> {
    const { context, throttle, permission } = this.#crew;
    const { owner } = this.lease.claimed;
    // A probe is one attempt, and one more if that renews its credentials.
    if (after && after.diagnosis !== 'unauthorized' && (this.#probe || throttle.isOutage)) return 'paused';
    if (delayMs === 0 && permission.isNeeded && !(await permission.allows(owner, credentials ?? {}))) {
      // If only the attempt's credentials have shown it, the next entry would be claimed just to be held too.
      if (credentials && !context.canSend) throttle.pause(owner, undefined, Date.now());
      return 'not allowed';
    }
    if (throttle.resumesAt(owner) > Date.now()) return 'paused';
    return isOffline() ? 'offline' : undefined;
  }

  #enter(stage: Stage): void {
    this.stage = stage;
    this.#crew.onStage(this);
  }

  /** Tells the throttle how it went, and so ends the probe if it is one. */
  #record(health: Health, dueInMs = 0): void {
    const { owner, entry } = this.lease.claimed;
    const now = Date.now();
    this.#probe?.breaker.endProbe(this.#probe, health === 'unsent' ? 'not tried' : 'tried', now);
    this.#probe = undefined;
    this.#crew.throttle.record(health, { owner, id: entry.id, dueAt: now + dueInMs + 1 }, now);
  }
}
