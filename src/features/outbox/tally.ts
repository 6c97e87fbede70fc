/** A count of entries, in all and by owner. */
export interface Load {
  readonly total: number;
  of(owner: string): number;
}

export class Tally implements Load {
  total = 0;
  readonly #byOwner = new Map<string, number>();

  of(owner: string): number {
    return this.#byOwner.get(owner) ?? 0;
  }

  add(owner: string, change: 1 | -1): void {
    const count = this.of(owner) + change;
    this.total += change;
    if (count > 0) this.#byOwner.set(owner, count);
    else this.#byOwner.delete(owner);
  }
}
