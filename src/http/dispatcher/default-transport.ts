import type { Exchange, TransportRequest } from '../transport.js';
import { dispatcherFor } from './dispatcher.js';
import { DispatcherExchange } from './exchange.js';
import { throughFetch } from './through-fetch.js';

/**
 * The default transport on Node. It skips `fetch`, which costs several times what the rest of a call does,
 * unless anyone could tell the difference.
 */
export function nodeTransport(request: TransportRequest): Exchange {
  const dispatcher = isNodesFetch(globalThis.fetch) && !needsFetch(request) && dispatcherFor(request);
  return dispatcher ? new DispatcherExchange(dispatcher, withoutHost(request)) : throughFetch(request);
}

let nodesFetch: unknown;

/**
 * A mock may have been put in place before this module was loaded, so Node's own is known by its source.
 * The source of a wrapper, a proxy, a bound copy or another runtime's `fetch` does not name that module.
 */
function isNodesFetch(candidate: unknown): boolean {
  if (candidate === nodesFetch) return candidate !== undefined;
  // Seen from a sandbox such as Jest's, it is no `Function`, and its global dispatcher is out of reach.
  if (!(candidate instanceof Function)) return false;
  if (!Function.prototype.toString.call(candidate).includes('internal/deps/undici/undici')) return false;
  nodesFetch = candidate;
  return true;
}

/** `fetch` refuses these. A call must not work in production and fail under a mock. */
const FORBIDDEN_METHODS = new Set(['CONNECT', 'TRACE', 'TRACK']);

function needsFetch({ fetch, init, method }: TransportRequest): boolean {
  for (const name in init) if (name !== 'dispatcher') return true;
  return fetch !== undefined || FORBIDDEN_METHODS.has(method);
}

/** `fetch` drops it, and servers that pass on the headers of their own requests count on that. */
function withoutHost(request: TransportRequest): TransportRequest {
  if (request.headers.host === undefined) return request;
  const { host: _host, ...headers } = request.headers;
  return { ...request, headers };
}
