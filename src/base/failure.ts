import type { ResponseHead } from '../http/transport.js';
import type { RequestError, RequestErrorInit } from './errors.js';

/**
 * What went wrong, before it is known what that means for the write. Only the end of the call can say
 * that, so failures travel inside the library in this form and become a `RequestError` on the way out.
 */
export class Failure extends Error {
  /** A later attempt may fare better. */
  declare transient?: boolean;
  /** The request may have reached the server. */
  declare sent?: boolean;
  /** The answer, if one had begun. */
  declare head?: ResponseHead | undefined;
  /** The answer was an HTML page where JSON was expected, so it may not come from the API at all. */
  declare html?: boolean;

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
export type Blame = (cause: unknown) => Failure;

/** A failure passes through as it is. Anything else becomes the `cause` of a new one. */
export function blame(type: typeof RequestError, message: string): Blame {
  return (cause) => (cause instanceof Failure ? cause : new Failure(type, message, { cause }));
}

const OUTCOME_WORDS = {
  'not-applied': 'was not applied',
  applied: 'was applied',
  unknown: 'may have been applied: its outcome is unknown',
};

export function describeFailure(failure: Failure, facts: RequestErrorInit, writes: boolean): RequestError {
  const { method, url, attempts, outcome } = facts;
  const sentences = [`${method} ${url} ${failure.message}.`];
  if (attempts > 1) sentences.push(`That was attempt ${attempts}.`);
  if (writes) sentences.push(`The write ${OUTCOME_WORDS[outcome]}.`);
  return new failure.type(sentences.join(' '), { ...facts, ...failure.members });
}
