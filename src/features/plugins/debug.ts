import * as is from '../../base/checks.js';
import { ProblemError, RequestError } from '../../base/errors.js';
import { quietly } from '../../base/quietly.js';
import type { Next, Plugin, PluginRequest, Result } from '../../core/call/hooks.js';
import { errorCode } from '../../http/socket-errors.js';
import { RequestView } from './plugin-request.js';

/**
 * A plugin that logs one line for each attempt, and one when the call ends. It shows the route and not the URL,
 * and no header, body or error message, so it logs no secret.
 * @throws TypeError if `log` is not a function.
 */
export function debug(log: (line: string) => void = console.debug): Plugin {
  is.check('log', log, is.callback);

  async function logged(request: PluginRequest, step: string, next: Next): Promise<Result> {
    const startedAt = performance.now();
    const running = next();
    const end = await running.catch((error: unknown) => (error instanceof RequestError ? error : undefined));
    if (end) quietly(() => log(lineOf(request, step, end, performance.now() - startedAt)));
    return running;
  }
  return {
    attempt: (request, next) => logged(request, `attempt ${request.attempt}`, next),
    call: (request, next) => logged(request, 'ended', next),
  };
}

function lineOf(request: PluginRequest, step: string, end: Result | RequestError, ms: number): string {
  const { method, route, entryId } = request;
  const facts = [
    `${method} ${route} ${step}: ${describe(end)} in ${Math.round(ms)} ms`,
    end.idempotencyKey && `key ${end.idempotencyKey}`,
    entryId && `entry ${entryId}`,
    RequestView.writes(request) && `outcome ${outcomeOf(end)}`,
  ];
  return facts.filter(Boolean).join(', ');
}

function describe(end: Result | RequestError): string {
  if (end instanceof ProblemError) return `${end.status}`;
  if (end instanceof RequestError) return `${end.name} ${errorCode(end.cause)}`.trim();
  return end.reconciled ? 'found by reconcile.check' : `${end.status}`;
}

function outcomeOf(end: Result | RequestError): string {
  if (end instanceof RequestError) return end.outcome;
  // Only the target of a 303 proves the write.
  return end.status === 303 ? 'unknown' : 'applied';
}
