import { ignore } from '../../../base/quietly.js';
import type { Owners } from '../../../stores/store.js';
import { ownerPrefixOf } from '../../intents/owner.js';
import { deletePause, readPauses, writePause } from '../notes.js';
import type { Setup } from '../setup.js';
import { type Gate, type GateEvent, nextGate, OPEN } from './gate.js';

/** A shorter pause would be over before other workers read it. */
const SHORTEST_STORED_MS = 1000;

/**
 * The gates of one worker's scopes. A wait that the server asks for is also stored, so that it holds for other
 * workers and after a restart. A failure to store it is not reported, since the server tells each worker anyway.
 */
export class Gates {
  /** The store's clock minus ours, as the last claim showed it. */
  clockOffset = 0;

  readonly #setup: Setup;
  /** Only those that are not open. */
  readonly #gates = new Map<string, Gate>();
  /** The owners whose pause is known to be in the store. If it disappears, somebody has called `resume`. */
  readonly #stored = new Set<string>();
  #readAt = -Infinity;

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  get closedCount(): number {
    return this.#gates.size;
  }

  get hasStoredPause(): boolean {
    return this.#stored.size > 0;
  }

  of(owner: string): Gate {
    return this.#gates.get(owner) ?? OPEN;
  }

  record(owner: string, event: GateEvent): void {
    const { concurrency, settings } = this.#setup;
    const terms = { concurrency, backoff: settings.retry, now: Date.now(), random: Math.random() };
    const gate = nextGate(this.of(owner), event, terms);
    if (gate === OPEN) this.#gates.delete(owner);
    else this.#gates.set(owner, gate);
  }

  /** Pauses a scope at once. With no `askedMs`, the pause is our own backoff. Never rejects. */
  async pause(owner: string, askedMs: number | undefined): Promise<void> {
    const before = Math.max(Date.now(), this.of(owner).askedUntil);
    this.record(owner, { type: 'limited', askedMs });
    const { askedUntil } = this.of(owner);
    if (askedUntil - before <= SHORTEST_STORED_MS) return;
    const until = Math.ceil(askedUntil + this.clockOffset);
    await writePause(this.#setup.intents, this.#prefix, owner, until).then(
      () => this.#stored.add(owner),
      ignore,
    );
  }

  /** Skips the worker's own waits. */
  hurry(): void {
    for (const owner of this.#gates.keys()) this.record(owner, { type: 'hurried' });
  }

  /** Opens the gates of these owners, for other workers too. */
  async resume(owners: Owners): Promise<void> {
    const { intents } = this.#setup;
    for (const owner of (await readPauses(intents, this.#prefix, owners)).keys())
      await deletePause(intents, this.#prefix, owner, Infinity);
    for (const owner of typeof owners === 'string' ? [owners] : this.#gates.keys()) this.#open(owner);
  }

  /** When a scope's pause ends, on the store's clock, if it is paused here or by another worker. */
  async pausedUntil(owner: string): Promise<number | undefined> {
    const { intents, entries } = this.#setup;
    const stored = (await readPauses(intents, this.#prefix, owner)).get(owner);
    if (stored !== undefined && stored > (await entries.now())) return stored;
    const own = this.#stored.has(owner) ? 0 : (this.of(owner).throttle?.opensAt ?? 0);
    return own > Date.now() ? Math.ceil(own + this.clockOffset) : undefined;
  }

  /** Reads the pauses that others have stored or ended, unless it did so in the last `maxAgeMs`. Never rejects. */
  async refresh(maxAgeMs = SHORTEST_STORED_MS): Promise<void> {
    if (Math.abs(Date.now() - this.#readAt) < maxAgeMs) return;
    this.#readAt = Date.now();
    const { intents, owners } = this.#setup;
    const known = [...this.#stored];
    const pauses = await readPauses(intents, this.#prefix, owners()).catch(ignore);
    if (!pauses) return;
    for (const owner of known) if (!pauses.has(owner)) this.#open(owner);

    const now = Date.now() + this.clockOffset;
    for (const [owner, until] of pauses) {
      if (until <= now) {
        this.#stored.delete(owner);
        await deletePause(intents, this.#prefix, owner, now).catch(ignore);
      } else if (this.of(owner).askedUntil <= Date.now()) {
        this.#stored.add(owner);
        this.record(owner, { type: 'limited', askedMs: until - now });
      }
    }
  }

  #open(owner: string): void {
    this.#gates.delete(owner);
    this.#stored.delete(owner);
  }

  get #prefix(): string {
    return ownerPrefixOf(this.#setup.settings);
  }
}
