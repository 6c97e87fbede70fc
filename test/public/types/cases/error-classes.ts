import { NetworkError, ProblemError, RequestError, TimeoutError } from 'surefetch';
import { expectTypeOf } from 'vitest';

// `instanceof` fills a class's type parameters with `any`, which must not reach what the server sent.
export function inspect(error: unknown): void {
  if (error instanceof ProblemError) expectTypeOf(error.extensions).toEqualTypeOf<Record<string, unknown>>();
}

// Ruling out one class leaves the others, although they have the same members.
export function explain(error: unknown): void {
  if (!(error instanceof RequestError)) throw error;
  if (error instanceof TimeoutError) expectTypeOf(error.attempts).toEqualTypeOf<number>();
  else if (error instanceof NetworkError) expectTypeOf(error.attempts).toEqualTypeOf<number>();
  else expectTypeOf(error.attempts).toEqualTypeOf<number>();
}
