import type { Exchange, Transport, TransportRequest } from '../transport.js';
import { DispatcherExchange } from './exchange.js';
import { throughFetch } from './through-fetch.js';
import { checkDispatcher, type Dispatcher, dispatcherFor, isNodesFetch } from './undici.js';

/**
 * The default transport on Node. It skips `fetch`, which costs several times as much as the rest of a call.
 * It uses `fetch` if that is patched, or if an option needs it.
 */
export function nodeTransport(request: TransportRequest): Exchange {
  const dispatcher = isNodesFetch(globalThis.fetch) && !needsFetch(request) && dispatcherFor(request);
  return dispatcher ? new DispatcherExchange(dispatcher, withoutHost(request)) : throughFetch(request);
}

/**
 * A transport for Node that passes each request to an undici dispatcher, even where the global `fetch` is
 * patched. Mocks and frameworks that patch `fetch` do not see it.
 * @param dispatcher From undici 6, 7 or 8. By default the `dispatcher` option, or else the global one.
 * @throws TypeError if `dispatcher` is not an undici dispatcher.
 */
export function undiciTransport(dispatcher?: Dispatcher): Transport {
  if (dispatcher !== undefined) checkDispatcher(dispatcher);
  return (given) => {
    const request = dispatcher ? { ...given, init: { ...given.init, dispatcher } } : given;
    // A dispatcher follows no redirects. `redirect: 'follow'` needs `fetch`.
    const chosen = request.redirect === 'manual' && dispatcherFor(request);
    return chosen ? new DispatcherExchange(chosen, request) : throughFetch(request);
  };
}

function needsFetch({ fetch, init, method, redirect }: TransportRequest): boolean {
  for (const name in init) if (name !== 'dispatcher') return true;
  // `fetch` rejects these methods. A call must not work in production and fail under a mock.
  return fetch !== undefined || redirect === 'follow' || /^(CONNECT|TRACE|TRACK)$/.test(method);
}

/** `fetch` drops it, and servers that forward their incoming headers rely on that. */
function withoutHost(request: TransportRequest): TransportRequest {
  if (request.headers.host === undefined) return request;
  const { host: _host, ...headers } = request.headers;
  return { ...request, headers };
}
