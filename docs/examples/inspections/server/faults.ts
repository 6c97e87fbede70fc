import type { HttpBindings } from '@hono/node-server';
import type { Context, Next } from 'hono';
import type { Network } from '../lib/demo.js';
import { problem, toResponse } from './reply.js';

type NodeContext = Context<{ Bindings: HttpBindings }>;

export type Faults = ReturnType<typeof createFaults>;

const dropConnection = (context: NodeContext) => context.env.incoming.socket.destroy();

/** The switch that breaks the API on purpose. */
export function createFaults() {
  const settings = { network: 'working' as Network };
  const attemptsByKey = new Map<string, number>();

  async function middleware(context: NodeContext, next: Next) {
    if (settings.network === 'down') {
      dropConnection(context);
      return context.body(null, 503);
    }

    const key = context.req.header('idempotency-key');
    if (settings.network === 'working' || !key) return next();

    // Each write first loses its response, then gets a 503, and then gets through.
    const attempt = (attemptsByKey.get(key) ?? 0) + 1;
    attemptsByKey.set(key, attempt);
    if (attempt === 2) return toResponse(problem(503, 'The server is busy'));
    await next();
    if (attempt === 1) dropConnection(context);
  }

  return { settings, middleware };
}
