import type { Failure } from '../../base/failure.js';
import { quietly } from '../../base/quietly.js';
import { type Settlement, throughCallPlugins, type Work } from '../../features/plugins/plugins.js';
import { isControlFlow } from '../../http/runtime.js';
import { errorOf, reportUnsent } from '../outcome/report.js';
import { type Call, eventOf } from './call.js';
import type { Result, SettledEvent } from './hooks.js';

/** Whether anything but the caller hears how the call ends. If not, `runCall` only makes the result. */
export function isWatched({ settings }: Call): boolean {
  return !!settings.onSettled || settings.plugins.some((plugin) => plugin.call);
}

/**
 * Takes a call to its end: through its plugins to `work`, which sends it, and then to a result or an error.
 * `read` is for a caller that makes something of a read's result, and may throw a `Failure` over it.
 * @throws TypeError for a caller's mistake, with nothing sent, and otherwise a `RequestError`.
 */
export function runCall<Made extends Call>(
  call: Made,
  work: Work<Made>,
  read?: (result: Result) => Promise<Result>,
): Promise<Result> {
  const startedAt = performance.now();
  // The cast is safe: plugins hand `work` a copy of this very call.
  return throughCallPlugins(call, work as Work).then((ending) => conclude(call, ending, startedAt, read));
}

async function conclude(
  call: Call,
  ending: Settlement,
  startedAt: number,
  read: ((result: Result) => Promise<Result>) | undefined,
): Promise<Result> {
  const observe = (attempts: number, status: number | undefined, error?: SettledEvent['error']): void => {
    const { onSettled } = call.settings;
    quietly(() =>
      onSettled?.({ ...eventOf(call, attempts), status, duration: performance.now() - startedAt, error }),
    );
  };

  if ('error' in ending) {
    const { error, failure, report } = ending;
    const status =
      failure === report.verdict?.failure ? report.verdict.head?.status : report.success?.head.status;
    observe(report.attempts, status || undefined, error);
    // Next throws to redirect or to stop a prerender, and must get that back unless a write may have happened.
    throw report.outcome === 'not-applied' && isControlFlow(error.cause) ? error.cause : error;
  }

  const { attempts, status } = ending.result;
  try {
    const result = read ? await read(ending.result) : ending.result;
    observe(attempts, status);
    return result;
  } catch (failure) {
    const error = errorOf(call, { ...reportUnsent(failure), attempts }, failure as Failure);
    observe(attempts, status, error);
    throw error;
  }
}
