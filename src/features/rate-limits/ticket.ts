import { checkSignals } from '../../base/limits.js';
import type { Call } from '../../core/call/call.js';
import { lastTurnAt, type Rejection } from '../../policy/rate-limit.js';
import type { Origin } from './origin.js';
import type { Permit } from './queue.js';
import { Route, routeNameOf, scopeNameOf, trafficOf } from './route.js';

/** One call's place in its route's queue, from when it is rate limited or queued until it ends. */
export class Ticket {
  readonly #call: Call;
  readonly #origin: Origin;
  readonly #route: Route;
  /**
   * Stands for all routes of the origin and scope. A call that is alone on its route waits in this queue, so
   * that calls with ids in their paths are paced too. A server's Retry-After never pauses this queue.
   */
  readonly #anyRoute: Route;
  #permit: Permit | undefined;
  /** The counts when this call joined, or last failed. */
  #seen: { successes: number; sent: number };

  constructor(call: Call, origin: Origin) {
    this.#call = call;
    this.#origin = origin;
    this.#route = this.#hold(routeNameOf(call));
    this.#anyRoute = this.#hold(scopeNameOf(call));
    this.#seen = { successes: this.#anyRoute.successes, sent: origin.sent };
  }

  get hasPermit(): boolean {
    return !!this.#permit;
  }

  get isQueued(): boolean {
    return !!(this.#route.limitedBy ?? this.#pacedBy.limitedBy);
  }

  /**
   * Resolves to `false` once no turn can come in time. A call that `mustSend` stops waiting while there is
   * still time for an attempt, so that no call fails unsent because of another call's 429.
   * @throws Failure if the call is aborted.
   */
  waitForTurn(call: Call, { mustSend }: { mustSend: boolean }): Promise<boolean> {
    const { queue } = this.#pacedBy;
    const { limits, settings } = call;
    const { endsAt } = limits;
    const giveUpAt = mustSend
      ? lastTurnAt(queue.throttle, { endsAt, timeoutMs: settings.timeout }, performance.now())
      : endsAt;
    return queue.join(call, giveUpAt).then((grant) => {
      if (grant !== 'dismissed') this.#permit = grant;
      checkSignals(call.limits);
      return !!grant;
    });
  }

  recordSuccess(attempt: number): void {
    this.#pacedBy.recordSuccess(attempt);
    this.#anyRoute.successes++;
    this.#endPermit(true);
  }

  /** Returns whether other rate-limited calls have succeeded since this one last failed. */
  recordRateLimit(rejection: Rejection): boolean {
    const route = this.#route;
    route.recordRateLimit(rejection, this.#permit);
    if (!route.isShared) {
      const maxDelay = Math.min(rejection.backoff.maxDelay, rejection.askedMs || Infinity);
      const backoff = { ...rejection.backoff, maxDelay };
      this.#anyRoute.queue.slowDown({ ...rejection, askedMs: undefined, backoff }, this.#permit);
    }
    const isMoving = this.#anyRoute.successes > this.#seen.successes;
    this.recordFailure();
    return isMoving;
  }

  /** For a 503. Returns whether a similar call, sent since this one last failed, has succeeded. */
  recordUnavailable(rejection: Rejection): boolean {
    const route = this.#pacedBy;
    route.recordUnavailable(this.#origin, rejection, this.#permit);
    const isMoving = Math.max(route.lastSuccess, this.#route.lastSuccess) > this.#seen.sent;
    this.recordFailure();
    return isMoving;
  }

  recordFailure(): void {
    this.#endPermit(false);
    this.#seen = { successes: this.#anyRoute.successes, sent: this.#origin.sent };
  }

  leave(): void {
    this.#endPermit(false);
    for (const route of [this.#route, this.#anyRoute]) {
      if (--route.tickets === 0) trafficOf(this.#call).routes.delete(route.name);
    }
  }

  get #pacedBy(): Route {
    return this.#route.isShared ? this.#route : this.#anyRoute;
  }

  #hold(name: string): Route {
    const { routes } = trafficOf(this.#call);
    const route = routes.get(name) ?? new Route(name);
    routes.set(name, route);
    route.isShared ||= route.tickets > 0;
    route.tickets++;
    return route;
  }

  #endPermit(passed: boolean): void {
    this.#permit?.end(passed);
    this.#permit = undefined;
  }
}
