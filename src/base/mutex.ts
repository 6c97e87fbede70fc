export interface Lock {
  /** Resolves when all who asked earlier have released it. Absent if it is held already. */
  acquired: Promise<unknown> | undefined;
  /** Gives the lock up, or stops waiting for it. */
  release(): void;
}

/** A lock for each name, granted in the order asked for. A name that nobody wants takes no memory. */
export class KeyedMutex {
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  isLocked(name: string): boolean {
    return this.#lastInLine.has(name);
  }

  lock(name: string): Lock {
    const acquired = this.#lastInLine.get(name);
    let release!: () => void;
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const done = Promise.all([acquired, released]).then(() => {
      if (this.#lastInLine.get(name) === done) this.#lastInLine.delete(name);
    });
    this.#lastInLine.set(name, done);
    return { acquired, release };
  }
}
