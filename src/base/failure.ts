import type { RequestError } from './errors.js';

/**
 * What went wrong, before it is known what that means for the write. Only the end of the call can say
 * that, so a failure keeps this form inside the library and becomes a `RequestError` at the end.
 */
export class Failure extends Error {
  /** A later attempt may succeed. */
  declare transient?: boolean;
  /** The response was an HTML page where JSON was expected, so it may not come from the API at all. */
  declare html?: boolean;
  /** The response was read whole, and was the API's own success. */
  declare parsed?: boolean;
  /** The status that `isRefusal` returned for a 2xx. The response is judged by it. */
  declare judgedAs?: number;
  /** The body of an error response was truncated. */
  declare truncated?: boolean;
  /** The body of an error response as it arrived, unless it was truncated or too large. */
  declare chunks?: Uint8Array[];

  constructor(
    readonly type: typeof RequestError,
    /** It continues a sentence that starts with "POST https://example.com/orders". */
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
