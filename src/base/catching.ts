import * as is from './checks.js';
import { type ProblemError, RequestError } from './errors.js';
import { membersOf } from './json.js';

/** Any failure but a `ProblemError`. It has no `status`, so a test of `status` tells the two apart. */
export interface StatuslessError extends RequestError {
  readonly status?: undefined;
}

/** The promise of a call whose error responses are known to the compiler. */
export interface CallPromise<Data, Problems> extends Promise<Data> {
  /** Only for the compiler. */
  readonly '~problems'?: Problems;
}

/** Test `error`, since `data` may be `undefined` in a success too. */
export type Caught<Data, Problems = ProblemError> =
  { data: Data; error: undefined } | { data: undefined; error: Problems | StatuslessError };

const PROMISE: is.Rule = ["a call's promise", (value) => is.callback[1](membersOf(value).then)];

/**
 * Returns a call's failure as a value. On a client with OpenAPI types, `error.status` narrows `error.body`.
 * @throws Whatever is not a `RequestError`, such as the TypeError for a bad option.
 */
export function catching<Data, Problems = ProblemError>(
  promise: CallPromise<Data, Problems>,
): Promise<Caught<Data, Problems>>;
export async function catching(promise: Promise<unknown>): Promise<Caught<unknown>> {
  is.check('promise', promise, PROMISE);
  try {
    return { data: await promise, error: undefined };
  } catch (error) {
    if (error instanceof RequestError) return { data: undefined, error };
    throw error;
  }
}
