const FIRST_BYTES = 2 ** 16;
const LAST_BYTES = 2 ** 10;

/** Some of a file's bytes, and where in it they start. */
interface Span {
  readonly start: number;
  readonly bytes: Uint8Array;
}

/**
 * The first and the last of the bytes that a download has delivered. A server that claims to send the same
 * file again is checked against them, since it may be sending a slice, or generating the file again.
 */
export class Samples {
  readonly #first = new Uint8Array(FIRST_BYTES);
  #last = new Uint8Array(0);
  #size = 0;

  /** Takes in the next bytes of the file. It copies, since the caller may change them. */
  add(chunk: Uint8Array): void {
    if (this.#size < FIRST_BYTES) this.#first.set(chunk.subarray(0, FIRST_BYTES - this.#size), this.#size);
    this.#last = new Uint8Array(chunk.subarray(-LAST_BYTES));
    this.#size += chunk.length;
  }

  agreeWith(span: Span): boolean {
    const first = { start: 0, bytes: this.#first.subarray(0, this.#size) };
    const last = { start: this.#size - this.#last.length, bytes: this.#last };
    return agree(first, span) && agree(last, span);
  }
}

/** Whether two spans have the same bytes where they overlap. */
function agree(a: Span, b: Span): boolean {
  const end = Math.min(a.start + a.bytes.length, b.start + b.bytes.length);
  for (let at = Math.max(a.start, b.start); at < end; at++) {
    if (a.bytes[at - a.start] !== b.bytes[at - b.start]) return false;
  }
  return true;
}
