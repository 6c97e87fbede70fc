import { type Backoff, backoffMs } from '../../policy/decide.js';

/** This many different entries that fail, with no success between them, open a breaker. */
const RUN_LENGTH = 24;

/** The first trials wait for nothing. After those the wait doubles without limit, as each puts an entry in doubt. */
const PROMPT_TRIALS = 4;
const FIRST_TRIAL_WAIT_MS = 500;

/** Where trials look in turn, among the scopes and in a scope's queue. At 1 they take the last and the newest. */
const TRIAL_SPOTS = [1, 0.5, 0.75, 0.25, 1, 0.875, 1, 0.375, 1, 0.625, 1, 0.125];

/** While fewer scopes than this have failed, the fault may be theirs, and any other gets a trial at once. */
const FEW_SCOPES = 4;

/** An entry that has failed in this run. */
export interface Suspect {
  readonly owner: string;
  readonly id: string;
  /** Its place in the queue before it failed: since when it had been due, on the store's clock. */
  readonly queuedAt: number;
  /** When it is due again, on our own clock. */
  dueAt: number;
}

/**
 * - A `'recheck'` sends an entry that has failed before, so an outage ages no further key.
 * - A `'trial'` sends an untried one from elsewhere in the queue, since the fault may lie with those that have failed.
 */
export interface Probe {
  readonly kind: 'recheck' | 'trial';
  readonly owner: string;
  readonly id?: string;
  /** A trial takes the newest entry that was due by this time on the store's clock. */
  readonly dueBy?: number;
}

/** What a probe may choose from. */
export interface Choice {
  /** Those that may have entries due. */
  readonly owners: Iterable<string>;
  isPaused(owner: string): boolean;
  /** An entry must have been due by this time. */
  readonly dueBy: number;
}

/** One run of failures. Once it is long enough, entries go only as probes. A success ends it. */
export class Breaker {
  readonly #suspects = new Map<string, Suspect>();
  readonly #failedOwners = new Set<string>();
  /** Owners that a trial found to have no untried entry, so that a recheck may take any of theirs. */
  readonly #allTried = new Set<string>();
  readonly #schedule = {
    recheck: { count: 0, at: 0, inFlight: false },
    trial: { count: 0, at: 0, inFlight: false },
  };
  /** The stretch of the queue in which entries have failed. */
  readonly #stretch = { from: Infinity, to: -Infinity };
  #spotsTried = 0;
  #isOpen = false;

  constructor(private readonly backoff: Backoff) {}

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** How many more may be sent, so that a run which fails whole is no longer than it has to be. */
  room(concurrency: number, inFlight: number): number {
    return this.#isOpen ? 0 : Math.max(concurrency, RUN_LENGTH) - this.#suspects.size - inFlight;
  }

  recordFailure(suspect: Suspect, now: number): void {
    this.#suspects.set(suspect.owner + suspect.id, suspect);
    this.#failedOwners.add(suspect.owner);
    this.#stretch.from = Math.min(this.#stretch.from, suspect.queuedAt);
    this.#stretch.to = Math.max(this.#stretch.to, suspect.queuedAt);
    if (this.#isOpen || this.#suspects.size < RUN_LENGTH) return;
    this.#isOpen = true;
    this.#postpone('recheck', now);
  }

  forget(owner: string): void {
    if (!this.#failedOwners.delete(owner)) return;
    for (const [name, suspect] of this.#suspects) if (suspect.owner === owner) this.#suspects.delete(name);
  }

  /** The probe that is due, if any. It is in flight until `endProbe`. */
  startProbe(choice: Choice, now: number): Probe | undefined {
    const probe = this.#recheck(choice, now) ?? this.#trial(choice, now);
    if (probe) this.#schedule[probe.kind].inFlight = true;
    return probe;
  }

  /** Only a probe that was `'tried'` has to be waited after. */
  endProbe({ kind, owner, dueBy }: Probe, result: 'tried' | 'not tried' | 'none due', now: number): void {
    this.#schedule[kind].inFlight = false;
    if (result === 'tried') this.#postpone(kind, now);
    if (kind !== 'trial') return;
    if (result === 'none due' && dueBy === undefined) this.#allTried.add(owner);
    else this.#spotsTried++;
  }

  /** When a probe that is not due yet next will be. */
  nextProbeAt(now: number): number {
    const { trial, recheck } = this.#schedule;
    const suspectsAt = [...this.#suspects.values()].map(({ dueAt }) => dueAt);
    return Math.min(
      ...[trial.at, recheck.at, ...suspectsAt.filter((at) => at > recheck.at)].filter((at) => at > now),
    );
  }

  /** Makes a recheck due now. The entries' own backoff is skipped in the store. */
  hurry(): void {
    this.#schedule.recheck.at = 0;
    for (const suspect of this.#suspects.values()) suspect.dueAt = 0;
  }

  #trial({ owners, isPaused }: Choice, now: number): Probe | undefined {
    const { at, inFlight } = this.#schedule.trial;
    if (inFlight || (now < at && this.#failedOwners.size >= FEW_SCOPES)) return undefined;
    const open = [...owners].filter((owner) => !isPaused(owner));
    const spot = TRIAL_SPOTS[this.#spotsTried % TRIAL_SPOTS.length] as number;
    const pick = (among: string[]): string | undefined => among[Math.ceil(spot * among.length) - 1];
    const unfailed = pick(open.filter((owner) => !this.#failedOwners.has(owner)));
    if (unfailed !== undefined) return { kind: 'trial', owner: unfailed };
    const owner = pick(open);
    if (owner === undefined || now < at) return undefined;
    const { from, to } = this.#stretch;
    return spot === 1
      ? { kind: 'trial', owner }
      : { kind: 'trial', owner, dueBy: Math.floor(from + spot * (to - from)) };
  }

  #recheck({ owners, isPaused, dueBy }: Choice, now: number): Probe | undefined {
    const { at, inFlight } = this.#schedule.recheck;
    if (inFlight || now < at) return undefined;
    for (const owner of this.#allTried) {
      this.#allTried.delete(owner);
      if (!isPaused(owner)) return { kind: 'recheck', owner };
    }
    // The one that was rechecked last comes back at the end.
    for (const [name, { owner, id, dueAt }] of this.#suspects) {
      if (dueAt > dueBy || isPaused(owner)) continue;
      this.#suspects.delete(name);
      return { kind: 'recheck', owner, id };
    }
    // They have all been parked or discarded, so another has to take their place.
    const owner = this.#suspects.size === 0 ? [...owners].find((owner) => !isPaused(owner)) : undefined;
    return owner === undefined ? undefined : { kind: 'recheck', owner };
  }

  #postpone(kind: Probe['kind'], now: number): void {
    const plan = this.#schedule[kind];
    const count = ++plan.count;
    if (kind === 'recheck') plan.at = now + Math.max(1, backoffMs(count, this.backoff, Math.random()));
    else if (count >= PROMPT_TRIALS) plan.at = now + FIRST_TRIAL_WAIT_MS * 2 ** (count - PROMPT_TRIALS);
  }
}
