import * as is from '../../base/checks.js';
import { failingStatus, problem } from './problem.js';
import type { Resolver, ResolverInfo } from './resolver.js';

/**
 * - `'network-error'`: the connection fails, and the resolver does not run.
 * - `'lose-response'`: the resolver runs, and then the connection fails.
 * - A status: a problem with that status, and the resolver does not run.
 */
export type Fault = 'network-error' | 'lose-response' | number;

const FAULT: is.Rule = [
  `'network-error', 'lose-response' or ${failingStatus[0]}`,
  (value) => value === 'network-error' || value === 'lose-response' || failingStatus[1](value),
];

/**
 * Plays one fault per request, in order, and then behaves. It stands for the network, so it goes
 * outside `idempotent`.
 * @throws TypeError that names a bad argument.
 */
export function faulty<Info extends ResolverInfo>(
  resolver: Resolver<Info>,
  faults: readonly Fault[],
): Resolver<Info> {
  is.check('resolver', resolver, is.callback);
  is.check('faults', faults, ['an array', Array.isArray]);
  for (const [index, fault] of faults.entries()) is.check(`faults[${index}]`, fault, FAULT);
  const script = [...faults];

  return async (info) => {
    const fault = script.shift();
    if (fault === undefined) return resolver(info);
    if (typeof fault === 'number') return problem(fault)();
    if (fault === 'lose-response') await resolver(info);
    return Response.error();
  };
}
