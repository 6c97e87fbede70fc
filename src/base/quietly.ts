import { isPromise } from './promises.js';

export function ignore(): void {}

/** Runs code whose failure must change nothing: a throw gives `undefined`, and a rejection is dropped. */
export function quietly<T>(run: () => T): T | undefined {
  try {
    const result = run();
    if (isPromise(result)) result.then(ignore, ignore);
    return result;
  } catch {
    return undefined;
  }
}
