import type { Exchange, TransportRequest } from '../transport.js';
import { DispatcherExchange } from './exchange.js';
import { throughFetch } from './through-fetch.js';
import { dispatcherFor, isNodesFetch } from './undici.js';

/**
 * The default transport on Node. It skips `fetch`, which costs several times as much as the rest of a call.
 * It uses `fetch` if that is patched, or if an option needs it.
 */
export function nodeTransport(request: TransportRequest): Exchange {
  const dispatcher = isNodesFetch(globalThis.fetch) && !needsFetch(request) && dispatcherFor(request);
  return dispatcher ? new DispatcherExchange(dispatcher, withoutHost(request)) : throughFetch(request);
}

/** `fetch` rejects these. A call must not work in production and fail under a mock. */
const FORBIDDEN_METHODS = new Set(['CONNECT', 'TRACE', 'TRACK']);

function needsFetch({ fetch, init, method, redirect }: TransportRequest): boolean {
  for (const name in init) if (name !== 'dispatcher') return true;
  return fetch !== undefined || redirect === 'follow' || FORBIDDEN_METHODS.has(method);
}

/** `fetch` drops it, and servers that forward their incoming headers rely on that. */
function withoutHost(request: TransportRequest): TransportRequest {
  if (request.headers.host === undefined) return request;
  const { host: _host, ...headers } = request.headers;
  return { ...request, headers };
}
