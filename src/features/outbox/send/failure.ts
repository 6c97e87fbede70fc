import type { RequestError } from '../../../base/errors.js';
import type { EntryRecord } from '../entry/record.js';
import type { StoredProblem } from '../types.js';
import type { Delivery, Ending } from './delivery.js';

/** Notes a failure, for `onParked` and for those who look at the entry. */
export function noteError(
  delivery: Delivery,
  error: RequestError,
  answer?: { status: number; problem?: StoredProblem | undefined },
): void {
  const { name, message } = error;
  const lastError = { name, message, status: answer?.status || undefined, at: delivery.lease.now() };
  delivery.error = error;
  updateRecord(delivery, { lastError, problem: answer?.problem ?? delivery.entry.record.problem });
}

/** For the user's own code. What that threw may hold anything, so only `onError` gets it. */
export function failIn(delivery: Delivery, place: string, thrown: unknown): Ending {
  const message = `The entry failed in ${place}: see onError.`;
  delivery.setup.report(thrown);
  delivery.error = undefined;
  delivery.health = 'failed';
  updateRecord(delivery, {
    lastError: { name: 'Error', message, status: undefined, at: delivery.lease.now() },
  });
  return { type: 'failed' };
}

/** For a failure that made no attempt, so that its backoff grows all the same. */
export function countAttempt(delivery: Delivery): void {
  delivery.entry = { ...delivery.entry, attempts: delivery.entry.attempts + 1 };
}

export function updateRecord(delivery: Delivery, facts: Partial<EntryRecord>): void {
  const { entry } = delivery;
  delivery.entry = { ...entry, record: { ...entry.record, ...facts } };
}
