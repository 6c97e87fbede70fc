import { startTimer, within } from '../base/limits.js';
import { ignore } from '../base/quietly.js';
import { closeGate, lastTurnAt, NEW_GATE, type Refusal, widenGate, widthOf } from '../policy/rate-limit.js';
import type { Call } from './call.js';

/** By origin and scope. A line lasts for as long as a call has a ticket for it. */
export type Lines = Map<string, Line>;

interface Waiter {
  /** The call's deadline. */
  readonly endsAt: number;
  wake(hasTurn: boolean): void;
}

/** A limiter answers at once. An attempt that has run this long is past it, and holds up nobody. */
const PAST_THE_LIMITER_MS = 1000;

/** The calls that wait for one rate limit, first come first served. */
class Line {
  gate = NEW_GATE;
  tickets = 0;
  inFlight = 0;
  successes = 0;
  readonly limitedRoutes = new Set<string>();
  readonly waiters = new Set<Waiter>();
  #stopTimer = ignore;

  /** Lets as many go as the gate allows, and comes back when it next opens. */
  advance(): void {
    const now = performance.now();
    this.#stopTimer();
    for (const waiter of this.waiters) {
      if (this.inFlight >= widthOf(this.gate, now)) break;
      waiter.wake(true);
    }
    const { opensAt } = this.gate;
    if (this.waiters.size > 0 && now < opensAt)
      this.#stopTimer = startTimer(opensAt - now, () => this.advance());
  }
}

const lineNameOf = ({ url, settings }: Call): string => `${url.origin} ${settings.scope ?? ''}`;
const routeOf = ({ method, route }: Call): string => `${method} ${route}`;

/** One call's place in a line, from when it joins until it ends. */
export class Ticket {
  static join(call: Call): Ticket {
    const { lines } = call.settings.shared;
    const line = lines.get(lineNameOf(call)) ?? new Line();
    lines.set(lineNameOf(call), line);
    return new Ticket(call, line);
  }

  static ifRouteIsLimited(call: Call): Ticket | undefined {
    const { lines } = call.settings.shared;
    const isLimited = lines.size > 0 && lines.get(lineNameOf(call))?.limitedRoutes.has(routeOf(call));
    return isLimited ? Ticket.join(call) : undefined;
  }

  readonly #call: Call;
  readonly #line: Line;
  /** The line's count when this call joined it, or last failed. */
  #successesSeen: number;
  /** Set while this call has a turn. Stops the timer that would end it. */
  #stopTurnTimer: (() => void) | undefined;

  private constructor(call: Call, line: Line) {
    this.#call = call;
    this.#line = line;
    this.#successesSeen = line.successes;
    line.tickets++;
  }

  /**
   * Resolves to `false` once no turn can come in time. A call that `mustSend` stops waiting while there is
   * still time for an attempt, since no call fails unsent for another's 429.
   * @throws Failure if the call is aborted.
   */
  async waitForTurn({ mustSend }: { mustSend: boolean }): Promise<boolean> {
    const line = this.#line;
    const { limits, settings } = this.#call;
    const { endsAt } = limits;
    const now = performance.now();
    const giveUpAt = mustSend ? lastTurnAt(line.gate, { endsAt, timeoutMs: settings.timeout }, now) : endsAt;
    if (line.gate.opensAt >= giveUpAt) return false;

    let waiter!: Waiter;
    const woken = new Promise<boolean>((resolve) => {
      waiter = {
        endsAt,
        wake: (hasTurn) => {
          line.waiters.delete(waiter);
          if (hasTurn) this.#beginTurn();
          resolve(hasTurn);
        },
      };
    });
    const stopTimer = startTimer(giveUpAt - now, () => waiter.wake(false));
    line.waiters.add(waiter);
    line.advance();
    try {
      // At the deadline the call ends with its last 429, which says more than a timeout.
      return await within({ ...limits, endsAt: Infinity }, woken);
    } finally {
      stopTimer();
      line.waiters.delete(waiter);
    }
  }

  recordSuccess(): void {
    this.#line.successes++;
    this.#endTurn({ passed: true });
  }

  /** `refusal` is given if it was the rate limit's. Says whether others have got through since the last. */
  recordFailure(refusal: Refusal | undefined): boolean {
    const line = this.#line;
    if (refusal) {
      line.limitedRoutes.add(routeOf(this.#call));
      line.gate = closeGate(line.gate, refusal, performance.now());
      if (this.#stopTurnTimer) {
        for (const waiter of line.waiters) if (waiter.endsAt <= line.gate.opensAt) waiter.wake(false);
      }
    }
    this.#endTurn({ passed: false });
    const isMoving = line.successes > this.#successesSeen;
    this.#successesSeen = line.successes;
    return isMoving;
  }

  leave(): void {
    this.#endTurn({ passed: false });
    if (--this.#line.tickets === 0) this.#call.settings.shared.lines.delete(lineNameOf(this.#call));
  }

  #beginTurn(): void {
    this.#line.inFlight++;
    this.#stopTurnTimer = startTimer(PAST_THE_LIMITER_MS, () => this.#endTurn({ passed: true }));
  }

  #endTurn({ passed }: { passed: boolean }): void {
    const line = this.#line;
    if (this.#stopTurnTimer) {
      this.#stopTurnTimer();
      this.#stopTurnTimer = undefined;
      line.inFlight--;
      if (passed) line.gate = widenGate(line.gate, performance.now());
    }
    line.advance();
  }
}
