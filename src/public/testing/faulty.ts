import * as is from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { startTimer } from '../../base/limits.js';
import { failingStatus, problem } from './problem.js';
import type { Resolver, ResolverInfo } from './resolver.js';

/**
 * - `'network-error'`: the connection fails, and the resolver does not run.
 * - `'lose-response'`: the resolver runs, and then the connection fails.
 * - `{ landsAfter }`: the connection fails, and the resolver runs that many milliseconds later. It tests a
 *   `reconcile.check`, which at first finds nothing.
 * - A status: a problem with that status, and the resolver does not run.
 */
export type Fault = 'network-error' | 'lose-response' | { landsAfter: number } | number;

const FAULT: is.Rule = [
  `'network-error', 'lose-response', { landsAfter: milliseconds } or ${failingStatus[0]}`,
  (value) =>
    value === 'network-error' ||
    value === 'lose-response' ||
    is.amount[1](membersOf(value).landsAfter) ||
    failingStatus[1](value),
];

/**
 * Injects one fault per request, in order, and then responds normally. It simulates the network, so put it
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
    else if (fault !== 'network-error') await runLater(resolver, info, fault.landsAfter);
    return Response.error();
  };
}

/** Resolves once it has its own copy of the request, which the client can no longer abort. */
async function runLater<Info extends ResolverInfo>(
  resolver: Resolver<Info>,
  info: Info,
  ms: number,
): Promise<void> {
  const { url, method, headers, body } = info.request;
  const request = new Request(url, { method, headers, body: body && (await info.request.arrayBuffer()) });
  startTimer(ms, async () => {
    try {
      await resolver({ ...info, request });
    } catch (thrown) {
      // A resolver may throw its Response, which is not needed here. Any other error should fail the test.
      if (!(thrown instanceof Response)) throw thrown;
    }
  });
}
