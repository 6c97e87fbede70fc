import { checkSignals } from '../../base/limits.js';
import type { Call } from '../../core/call/call.js';
import { lastTurnAt, type Refusal } from '../../policy/rate-limit.js';
import type { Turn } from './line.js';
import type { Origin } from './origin.js';
import { Route, routeNameOf, scopeNameOf, trafficOf } from './route.js';

/** One call's place in its route's line, from when it is refused or held until it ends. */
export class Ticket {
  readonly #call: Call;
  readonly #origin: Origin;
  readonly #route: Route;
  /**
   * Stands for all routes of the origin and scope. A call that is alone on its route takes its turns in this
   * one's line, so that calls with ids in their paths are paced too. No wait that a server names is kept here.
   */
  readonly #anyRoute: Route;
  #turn: Turn | undefined;
  /** How things stood when this call joined, or last failed. */
  #seen: { successes: number; sent: number };

  constructor(call: Call, origin: Origin) {
    this.#call = call;
    this.#origin = origin;
    this.#route = this.#hold(routeNameOf(call));
    this.#anyRoute = this.#hold(scopeNameOf(call));
    this.#seen = { successes: this.#anyRoute.successes, sent: origin.sent };
  }

  get hasTurn(): boolean {
    return !!this.#turn;
  }

  get isInLine(): boolean {
    return !!(this.#route.limitedBy ?? this.#pacedBy.limitedBy);
  }

  /**
   * Resolves to `false` once no turn can come in time. A call that `mustSend` stops waiting while there is
   * still time for an attempt, since no call fails unsent for another's 429.
   * @throws Failure if the call is aborted.
   */
  waitForTurn(call: Call, { mustSend }: { mustSend: boolean }): Promise<boolean> {
    const { line } = this.#pacedBy;
    const { limits, settings } = call;
    const { endsAt } = limits;
    const giveUpAt = mustSend
      ? lastTurnAt(line.gate, { endsAt, timeoutMs: settings.timeout }, performance.now())
      : endsAt;
    return line.join(call, giveUpAt).then((grant) => {
      if (grant !== 'dismissed') this.#turn = grant;
      checkSignals(call.limits);
      return !!grant;
    });
  }

  recordSuccess(attempt: number): void {
    this.#pacedBy.recordSuccess(attempt);
    this.#anyRoute.successes++;
    this.#endTurn(true);
  }

  /** Says whether other calls that were rate limited have got through since this one last failed. */
  recordRateLimit(refusal: Refusal): boolean {
    const route = this.#route;
    route.recordRateLimit(refusal, this.#turn);
    if (!route.isShared) {
      const maxDelay = Math.min(refusal.backoff.maxDelay, refusal.askedMs || Infinity);
      const backoff = { ...refusal.backoff, maxDelay };
      this.#anyRoute.line.refuse({ ...refusal, askedMs: undefined, backoff }, this.#turn);
    }
    const isMoving = this.#anyRoute.successes > this.#seen.successes;
    this.recordFailure();
    return isMoving;
  }

  /** For a 503. Says whether a call like this one, sent since this one last failed, has succeeded. */
  recordUnavailable(refusal: Refusal): boolean {
    const route = this.#pacedBy;
    route.recordUnavailable(this.#origin, refusal, this.#turn);
    const isMoving = Math.max(route.lastSuccess, this.#route.lastSuccess) > this.#seen.sent;
    this.recordFailure();
    return isMoving;
  }

  recordFailure(): void {
    this.#endTurn(false);
    this.#seen = { successes: this.#anyRoute.successes, sent: this.#origin.sent };
  }

  leave(): void {
    this.#endTurn(false);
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

  #endTurn(passed: boolean): void {
    this.#turn?.end(passed);
    this.#turn = undefined;
  }
}
