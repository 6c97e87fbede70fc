import { fork } from 'node:child_process';
import { once } from 'node:events';

/** A job that hangs must fail the run, not hold it. */
const LONGEST_JOB_MS = 600_000;

/**
 * Calls an export of `module` in a new process, so that no client inherits another's heap or compiled code.
 * The process ends with the call, unless `stay` is set.
 */
export function startJob(module, name, input, { stay = false } = {}) {
  const job = JSON.stringify({ module: `${module}`, name, input, stay });
  const options = { execArgv: ['--expose-gc'], timeout: stay ? undefined : LONGEST_JOB_MS };
  const child = fork(new URL('job.js', import.meta.url), [job], options);
  const closed = once(child, 'close');
  const result = Promise.race([
    once(child, 'message').then(([message]) => message.result),
    closed.then(([code, signal]) => Promise.reject(new Error(`${name} ended early (${signal ?? code}).`))),
  ]);
  async function kill() {
    child.kill('SIGKILL');
    await closed;
  }
  return { result, closed, kill };
}

export async function runJob(module, name, input) {
  const { result, closed } = startJob(module, name, input);
  return (await Promise.all([result, closed]))[0];
}

/** Jobs load `dist`, so it must match the source. */
export function buildPackage() {
  return runJob(new URL('../support/build.js', import.meta.url), 'default');
}
