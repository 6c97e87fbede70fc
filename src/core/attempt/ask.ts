import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { isPromise } from '../../base/promises.js';
import { ignore } from '../../base/quietly.js';

/**
 * Asks one of the caller's rules, whose answer cannot be waited for.
 * @throws Failure if it gives a promise, and whatever the rule throws.
 */
export function askAtOnce<T>(option: string, ask: () => T): T {
  const answer = ask();
  if (!isPromise(answer)) return answer;
  Promise.resolve(answer).catch(ignore);
  const cause = new TypeError(`${option} must not return a promise.`);
  throw new Failure(RequestError, `failed because ${option} returned a promise`, { cause });
}
