import { type Dispatcher, getGlobalDispatcher } from 'undici';
import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { fetchTransport } from '../fetch/fetch.js';
import type { Transport, TransportRequest } from '../transport.js';
import { UndiciExchange } from './exchange.js';

/**
 * A transport for Node on undici's dispatch API, which costs a fraction of `fetch`. Tools that patch the
 * global `fetch` do not see it.
 * @param dispatcher Your own, for a proxy or mutual TLS. By default the global one, as with `fetch`.
 * @throws TypeError if `dispatcher` is not an undici dispatcher.
 */
export function undiciTransport(dispatcher?: Dispatcher): Transport {
  if (dispatcher !== undefined && typeof membersOf(dispatcher).dispatch !== 'function') {
    refuse('dispatcher must be an undici Dispatcher.');
  }
  return (request) => {
    // `fetch` takes one among its options. To pass it over would be to go around a proxy in silence.
    const chosen = dispatcher ?? (request.init as { dispatcher?: Dispatcher }).dispatcher;
    // A dispatcher follows no redirects. The runtime's rules for them are those of `fetch`.
    if (request.redirect === 'follow') {
      return fetchTransport({ ...request, init: { ...request.init, dispatcher: chosen } as RequestInit });
    }
    const exchange = new UndiciExchange(request.url);
    (chosen ?? getGlobalDispatcher()).dispatch(dispatchOptions(request), exchange);
    return exchange;
  };
}

function dispatchOptions({ method, url, headers, body }: TransportRequest): Dispatcher.DispatchOptions {
  const isBlob = body instanceof Blob;
  return {
    method,
    origin: url.origin,
    path: url.pathname + url.search,
    headers: {
      'user-agent': 'node',
      // A range of compressed bytes could not be decompressed.
      'accept-encoding': headers.range === undefined ? 'gzip, br' : 'identity',
      ...headers,
      ...(isBlob && { 'content-length': `${body.size}` }),
    },
    // undici would read a Blob into memory whole. It takes any async iterable, though its types do not.
    body: (isBlob ? body.stream() : body) as Dispatcher.DispatchOptions['body'],
    // The client keeps the time.
    headersTimeout: 0,
    bodyTimeout: 0,
  };
}
