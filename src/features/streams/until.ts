import { RequestError } from '../../base/errors.js';
import { failingAs } from '../../base/failure.js';
import { type Limits, within } from '../../base/limits.js';
import type { Awaitable } from '../../base/types.js';

/** Says whether a value is the last. */
export type Until<Value> = (value: Value) => Awaitable<boolean>;

/** @throws Failure if `until` throws, or outlasts the limits. */
export function askUntil<Value>(until: Until<Value>, value: Value, limits: Limits): Promise<boolean> {
  return within(
    limits,
    (async () => until(value))(),
    failingAs(RequestError, 'got data on which until threw'),
  );
}
