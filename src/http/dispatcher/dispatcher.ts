import type { Transport } from '../transport.js';
import { DispatcherExchange } from './exchange.js';
import { throughFetch } from './through-fetch.js';
import { checkDispatcher, type Dispatcher, dispatcherFor } from './undici.js';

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
