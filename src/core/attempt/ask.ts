import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { isPromise } from '../../base/promises.js';
import { ignore } from '../../base/quietly.js';

/**
 * Calls one of the caller's functions that must be synchronous.
 * @throws Failure if it returns a promise, and whatever it throws.
 */
export function askAtOnce<T>(option: string, ask: () => T): T {
  const result = ask();
  if (!isPromise(result)) return result;
  Promise.resolve(result).catch(ignore);
  const cause = new TypeError(`${option} must not return a promise.`);
  throw new Failure(RequestError, `failed because ${option} returned a promise`, { cause });
}
