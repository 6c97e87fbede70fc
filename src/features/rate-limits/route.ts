import type { Call } from '../../core/call/call.js';
import { FULL_PRESSURE, isDown, pressureAfter } from '../../policy/overload.js';
import type { Rejection } from '../../policy/rate-limit.js';
import type { Origin } from './origin.js';
import { type Permit, Queue } from './queue.js';

interface Traffic {
  readonly origins: Map<string, Origin>;
  readonly routes: Map<string, Route>;
}

const traffic = new WeakMap<object, Traffic>();

/** A client shares it with all clients that extend it. */
export function trafficOf({ settings: { shared } }: Call): Traffic {
  const known = traffic.get(shared);
  if (known) return known;
  const first = { origins: new Map(), routes: new Map() };
  traffic.set(shared, first);
  return first;
}

export const scopeNameOf = ({ url, settings }: Call): string => JSON.stringify([url.origin, settings.scope]);
export const routeNameOf = (call: Call): string => `${scopeNameOf(call)} ${call.method} ${call.route}`;

/** A route exists only while a call that got a 429 or 503 from it is under way. */
export function findRoute(call: Call, nameOf = routeNameOf): Route | undefined {
  const { routes } = trafficOf(call);
  return routes.size > 0 ? routes.get(nameOf(call)) : undefined;
}

/** What is known about a route since it first returned a 429 or 503, and so whether its calls are queued. */
export class Route {
  queue = new Queue();
  /** Why calls are queued. If it is not set, they are not. */
  limitedBy: 'rate limit' | 'unavailable' | undefined;
  /** The route is forgotten when there are none. */
  tickets = 0;
  /** Two calls have had tickets for it at once. */
  isShared = false;
  /** How many calls with a ticket have succeeded. */
  successes = 0;
  /** The number, at its origin, of the latest attempt that succeeded. */
  lastSuccess = 0;

  readonly #firstRejectedAt = performance.now();
  #succeededAt: number | undefined;
  #pressure = 0;
  /** How many attempts the origin had been sent when 503s started the queue. */
  #formedAfter = 0;

  constructor(readonly name: string) {}

  /** `attempt` is its number at the origin. */
  recordSuccess(attempt: number): void {
    this.#succeededAt = performance.now();
    this.lastSuccess = Math.max(this.lastSuccess, attempt);
  }

  /** For a success that was not queued. An attempt sent before the queue started shows nothing. */
  relieve(attempt: number): void {
    if (attempt <= this.#formedAfter) return;
    this.#pressure = pressureAfter('success', this.#pressure);
    if (this.#pressure === 0) this.#endQueue();
  }

  recordRateLimit(rejection: Rejection, permit: Permit | undefined): void {
    this.limitedBy = 'rate limit';
    this.queue.slowDown(rejection, permit);
  }

  recordUnavailable(origin: Origin, rejection: Rejection, permit: Permit | undefined): void {
    this.#pressure = pressureAfter('unavailable', this.#pressure);
    const signs = {
      firstRejectedAt: this.#firstRejectedAt,
      succeededAt: this.#succeededAt,
      originMayBeUp: origin.mayBeUp,
    };
    if (isDown(signs, performance.now())) {
      this.#endQueue();
      return;
    }
    const startsQueue = !this.limitedBy && this.#pressure === FULL_PRESSURE;
    if (startsQueue) {
      this.limitedBy = 'unavailable';
      this.#formedAfter = origin.sent;
    }
    // New calls bypass the queue. If their 503s paused it, it might never move.
    if (startsQueue || permit) this.queue.slowDown(rejection, permit);
  }

  /** Ends a queue that only 503s had started. Its calls go on with their own retries. */
  #endQueue(): void {
    if (this.limitedBy !== 'unavailable') return;
    this.limitedBy = undefined;
    this.queue.dismiss();
    this.queue = new Queue();
  }
}
