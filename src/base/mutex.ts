export interface Lock {
  /** Resolves when all who asked earlier have released it. Absent if it is held already. */
  acquired: Promise<unknown> | undefined;
  /** Gives the lock up, or stops waiting for it. */
  release(): void;
}

/** A lock for each name, granted in the order asked for. A name that nobody wants takes no memory. */
export class KeyedMutex {
  readonly #lastInQueue = new Map<string, Promise<unknown>>();

  isLocked(name: string): boolean {
    return this.#lastInQueue.has(name);
  }

  lock(name: string): Lock {
    const acquired = this.#lastInQueue.get(name);
    let release!: () => void;
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const done = Promise.all([acquired, released]).then(() => {
      if (this.#lastInQueue.get(name) === done) this.#lastInQueue.delete(name);
    });
    this.#lastInQueue.set(name, done);
    return { acquired, release };
  }
}
