import { startTimer } from '../../base/limits.js';

interface Renewable {
  /** Never rejects. */
  renew(): Promise<void>;
}

/** Keeps renewing the leases that were claimed together, on one timer, which stops with the last of them. */
export class Renewals {
  readonly #leases = new Set<Renewable>();
  /** Those for which the store has yet to answer. */
  readonly #asked = new Set<Renewable>();
  #stopTimer: (() => void) | undefined;

  constructor(private readonly leaseMs: number) {}

  add(lease: Renewable): void {
    if (this.#leases.size === 0) this.#renewLater();
    this.#leases.add(lease);
  }

  delete(lease: Renewable): void {
    if (this.#leases.delete(lease) && this.#leases.size === 0) this.#stopTimer?.();
  }

  #renewLater(): void {
    this.#stopTimer = startTimer(this.leaseMs / 3, () => {
      this.#renewLater();
      for (const lease of this.#leases) if (!this.#asked.has(lease)) void this.#renew(lease);
    });
  }

  async #renew(lease: Renewable): Promise<void> {
    this.#asked.add(lease);
    await lease.renew();
    this.#asked.delete(lease);
  }
}
