import type { Awaitable } from './types.js';

/** Like `then`, but a value that is there already goes on at once, at no cost in promises. */
export function andThen<T, Next>(value: Awaitable<T>, next: (value: T) => Awaitable<Next>): Awaitable<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}
