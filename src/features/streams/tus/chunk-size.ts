const FIRST_BYTES = 16 * 2 ** 20;

/** A 413 for a chunk this small is not about its size. */
const SMALLEST_BYTES = 2 ** 10;

/** A break may have other causes than size, so breaks shrink the chunks no further than this. */
const SMALLEST_BYTES_AFTER_BREAKS = 2 ** 18;

/** Fewer are ordinary bad luck, and some servers reject a chunk that is too small. */
const BREAKS_BEFORE_SHRINKING = 3;

/** The size of an upload's next chunk. Each method returns whether the size has shrunk. */
export class ChunkSize {
  bytes: number;
  readonly #isFixed: boolean;
  #breaks = 0;

  constructor(fixedBytes: number | undefined) {
    this.bytes = fixedBytes ?? FIRST_BYTES;
    this.#isFixed = fixedBytes !== undefined;
  }

  /** A chunk of `sentBytes` got a 413. */
  recordTooLarge(sentBytes: number): boolean {
    return sentBytes > SMALLEST_BYTES && this.#shrink(sentBytes, Math.ceil(sentBytes / 2));
  }

  /** A chunk of `sentBytes` has ended. A reset or CORS can hide a 413, which then looks like a break with no progress. */
  recordChunk(sentBytes: number, isFruitlessBreak: boolean): boolean {
    this.#breaks = isFruitlessBreak ? this.#breaks + 1 : 0;
    const smaller = Math.max(Math.ceil(sentBytes / 4), SMALLEST_BYTES_AFTER_BREAKS);
    return this.#breaks >= BREAKS_BEFORE_SHRINKING && this.#shrink(sentBytes, smaller);
  }

  #shrink(from: number, to: number): boolean {
    if (this.#isFixed || to >= from) return false;
    this.bytes = to;
    return true;
  }
}
