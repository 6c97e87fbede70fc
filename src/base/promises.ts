/** Not `instanceof`: zone.js and Bluebird replace the global class, and async functions go on using the old one. */
export function isPromise(value: unknown): value is Promise<unknown> {
  return typeof (value as Promise<unknown> | undefined)?.then === 'function';
}
