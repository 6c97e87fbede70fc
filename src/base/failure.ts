import type { RequestError } from './errors.js';

/**
 * What went wrong, before it is known what that means for the write. Only the end of the call can say
 * that, so failures travel inside the library in this form and become a `RequestError` on the way out.
 */
export class Failure extends Error {
  /** A later attempt may fare better. */
  declare transient?: boolean;
  /** The answer was an HTML page where JSON was expected, so it may not come from the API at all. */
  declare html?: boolean;
  /** The answer was read whole, and was the API's own success. */
  declare parsed?: boolean;
  /** The status that `isRefusal` gave for a 2xx, which the answer is judged by. */
  declare judgedAs?: number;
  /** The body of a failing answer broke or stalled before its end. */
  declare cutShort?: boolean;
  /** The body of an error response as it arrived, unless it was truncated or too large. */
  declare chunks?: Uint8Array[];

  constructor(
    readonly type: typeof RequestError,
    /** Goes on from "POST https://example.com/orders". */
    message: string,
    readonly members: { cause?: unknown; [name: string]: unknown } = {},
  ) {
    super(message);
  }
}

/** Turns what somebody else's code threw into a failure. */
export type ToFailure = (cause: unknown) => Failure;

/** A failure passes through as it is. Anything else becomes the `cause` of a new one. */
export function failingAs(type: typeof RequestError, message: string): ToFailure {
  return (cause) => (cause instanceof Failure ? cause : new Failure(type, message, { cause }));
}
