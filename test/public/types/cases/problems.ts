import {
  createClient,
  defineProblem,
  IntentError,
  type Outcome,
  type ProblemError,
  RequestError,
} from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const api = createClient({
  baseUrl: 'https://api.example.com/v1',
  idempotency: { retention: 24 * 3600_000 },
  store: indexedDbStore(),
});

export const OutOfCredit = defineProblem('/problems/out-of-credit', z.object({ balance: z.number() }));
const OverLimit = defineProblem('/problems/over-limit', z.object({ balance: z.number() }));
const Locked = defineProblem('/problems/locked', z.object({ until: z.string().transform(Date.parse) }));
const Frozen = defineProblem('/problems/frozen');
const Closed = defineProblem('/problems/closed');

try {
  await api.post<{ id: string }>('payments', { json: { amount: 5 }, intent: 'pay:1' });
} catch (error) {
  if (error instanceof OutOfCredit) expectTypeOf(error.extensions.balance).toEqualTypeOf<number>();
  else if (error instanceof RequestError && error.outcome === 'unknown') expectTypeOf(error.url).toBeString();
  else throw error;
}

// Ruling out one problem leaves the others, even those with the same extensions or with no schema.
export function explain(error: RequestError): void {
  if (error instanceof Frozen) expectTypeOf(error.extensions.anything).toBeUnknown();
  else if (error instanceof Closed) expectTypeOf(error.status).toEqualTypeOf<number>();
  else if (error instanceof OutOfCredit) expectTypeOf(error.extensions.balance).toEqualTypeOf<number>();
  else if (error instanceof OverLimit) expectTypeOf(error.extensions.balance).toEqualTypeOf<number>();
  // The schema only tests the extensions, so they keep its input type.
  else if (error instanceof Locked) expectTypeOf(error.extensions.until).toEqualTypeOf<string>();
  else if (error instanceof IntentError) expectTypeOf(error.reason).toBeString();
  else expectTypeOf(error.outcome).toEqualTypeOf<Outcome>();
}

export function explainProblem(error: ProblemError): void {
  if (error instanceof Frozen) expectTypeOf(error.status).toEqualTypeOf<number>();
  else if (error instanceof OutOfCredit) expectTypeOf(error.extensions.balance).toEqualTypeOf<number>();
  else expectTypeOf(error.extensions.balance).toBeUnknown();
}

// A problem's type is often built from a base URL, and so is no literal.
declare const base: string;
const First = defineProblem(`${base}/first`);
const Second = defineProblem(base.concat('/second'));
const Third = defineProblem(base.concat('/third'));
export function explainBuilt(error: unknown): void {
  if (error instanceof First) expectTypeOf(error.status).toEqualTypeOf<number>();
  else if (error instanceof Second) expectTypeOf(error.status).toEqualTypeOf<number>();
  else if (error instanceof Third) expectTypeOf(error.status).toEqualTypeOf<number>();
}

export const balanceOf = (error: InstanceType<typeof OutOfCredit>): number => error.extensions.balance;

// @ts-expect-error 'balance' does not exist
defineProblem('/problems/out-of-credit', { balance: 'number' });
