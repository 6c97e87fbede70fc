import type { Call } from '../../core/call/call.js';
import { FULL_PRESSURE, isDown, pressureAfter } from '../../policy/overload.js';
import type { Refusal } from '../../policy/rate-limit.js';
import { Line, type Turn } from './line.js';
import type { Origin } from './origin.js';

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

/** There is none unless a call to it has been refused, and has not ended. */
export function findRoute(call: Call, nameOf = routeNameOf): Route | undefined {
  const { routes } = trafficOf(call);
  return routes.size > 0 ? routes.get(nameOf(call)) : undefined;
}

/** What is known of a route since a call to it was refused, and so whether its calls wait in line. */
export class Route {
  line = new Line();
  /** Why calls wait in the line. With no reason, they do not. */
  limitedBy: 'rate limit' | 'unavailable' | undefined;
  /** It is forgotten once there are none. */
  tickets = 0;
  /** Two calls have had tickets for it at once. */
  isShared = false;
  /** Of the calls that have a ticket. */
  successes = 0;
  /** The number, at its origin, of the latest attempt that succeeded. */
  lastSuccess = 0;

  readonly #firstRefusedAt = performance.now();
  #succeededAt: number | undefined;
  #pressure = 0;
  /** How many attempts the origin had been sent when 503s made the line form. */
  #formedAfter = 0;

  constructor(readonly name: string) {}

  /** `attempt` is its number at the origin. */
  recordSuccess(attempt: number): void {
    this.#succeededAt = performance.now();
    this.lastSuccess = Math.max(this.lastSuccess, attempt);
  }

  /** For a success that no line had paced. One from before a limiter was spent is no sign of relief. */
  relieve(attempt: number): void {
    if (attempt <= this.#formedAfter) return;
    this.#pressure = pressureAfter('success', this.#pressure);
    if (this.#pressure === 0) this.#breakUpLine();
  }

  recordRateLimit(refusal: Refusal, turn: Turn | undefined): void {
    this.limitedBy = 'rate limit';
    this.line.refuse(refusal, turn);
  }

  recordUnavailable(origin: Origin, refusal: Refusal, turn: Turn | undefined): void {
    this.#pressure = pressureAfter('unavailable', this.#pressure);
    const signs = {
      firstRefusedAt: this.#firstRefusedAt,
      succeededAt: this.#succeededAt,
      originMayBeUp: origin.mayBeUp,
    };
    if (isDown(signs, performance.now())) {
      this.#breakUpLine();
      return;
    }
    const formsLine = !this.limitedBy && this.#pressure === FULL_PRESSURE;
    if (formsLine) {
      this.limitedBy = 'unavailable';
      this.#formedAfter = origin.sent;
    }
    // New calls pass the line by. If their 503s shut it, they could keep it shut for ever.
    if (formsLine || turn) this.line.refuse(refusal, turn);
  }

  /** A line that only 503s had formed. Its calls go on to their retries, as if there had been none. */
  #breakUpLine(): void {
    if (this.limitedBy !== 'unavailable') return;
    this.limitedBy = undefined;
    this.line.dismiss();
    this.line = new Line();
  }
}
