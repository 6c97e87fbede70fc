import type { RequestError } from '../../base/errors.js';
import type { Failure } from '../../base/failure.js';
import { quietly } from '../../base/quietly.js';
import { isControlFlow } from '../../http/runtime.js';
import { errorOf, reportUnsent, type Settlement, settlementOf } from '../outcome/report.js';
import { type Call, eventOf, type Work } from './call.js';
import type { Result } from './hooks.js';

/** Whether anything but the caller hears how the call ends. If not, `runCall` only makes the result. */
export function isWatched({ settings }: Call): boolean {
  return !!settings.onSettled || !!settings.plugins?.some((plugin) => plugin.call);
}

/**
 * Runs a call through its plugins to `work`, which sends it, and makes the result or the error.
 * `read` is for a caller that parses a read's result further, and may throw a `Failure`.
 * @throws TypeError for a caller's mistake, with nothing sent, and otherwise a `RequestError`.
 */
export function runCall<Made extends Call>(
  call: Made,
  work: Work<Made>,
  read?: (result: Result) => Promise<Result>,
): Promise<Result> {
  const startedAt = performance.now();
  const { aroundCall, aroundSend } = call.settings.parts;
  // The casts are safe: parts hand `work` a copy of this same call.
  const send = (aroundSend ? (changed: Call) => aroundSend(changed, work as Work) : work) as Work;
  const settling = aroundCall?.(call, send) ?? send(call).then((report) => settlementOf(call, report));
  return settling.then((settlement) => conclude(call, settlement, startedAt, read));
}

async function conclude(
  call: Call,
  settlement: Settlement,
  startedAt: number,
  read: ((result: Result) => Promise<Result>) | undefined,
): Promise<Result> {
  const observe = (end: Result | RequestError, status: number | undefined, error?: RequestError): void => {
    quietly(() =>
      call.settings.onSettled?.({
        ...eventOf(call, end.attempts, end.idempotencyKey),
        status,
        duration: performance.now() - startedAt,
        error,
      }),
    );
  };

  if ('error' in settlement) {
    const { error, failure, report } = settlement;
    const { head } = (failure === report.verdict?.failure ? report.verdict : report.success) ?? {};
    observe(error, head?.status || undefined, error);
    // Next.js throws to redirect or to stop a prerender, and must get that back unless a write may have happened.
    throw report.outcome === 'not-applied' && isControlFlow(error.cause) ? error.cause : error;
  }

  const { attempts, status } = settlement.result;
  try {
    const result = read ? await read(settlement.result) : settlement.result;
    observe(result, status);
    return result;
  } catch (failure) {
    const error = errorOf(call, { ...reportUnsent(failure), attempts }, failure as Failure);
    observe(error, status, error);
    throw error;
  }
}
