import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import type { Transport, TransportRequest } from '../transport.js';
import { DispatcherExchange } from './exchange.js';
import { throughFetch } from './through-fetch.js';
import { type Dispatcher, globalDispatcher } from './undici.js';

/**
 * A transport for Node that hands each request to an undici dispatcher, even where the global `fetch` is
 * patched. Mocks and frameworks that patch `fetch` do not see it.
 * @param dispatcher From undici 6, 7 or 8. By default the `dispatcher` option, or else the global one.
 * @throws TypeError if `dispatcher` is not an undici dispatcher.
 */
export function undiciTransport(dispatcher?: Dispatcher): Transport {
  if (dispatcher !== undefined) checkDispatcher(dispatcher);
  return (given) => {
    const request = dispatcher ? { ...given, init: { ...given.init, dispatcher } } : given;
    const chosen = dispatcherFor(request);
    return chosen ? new DispatcherExchange(chosen, request) : throughFetch(request);
  };
}

/**
 * The dispatcher that `fetch` would use, or `undefined` if the request has to go through `fetch`.
 * @throws TypeError if the `dispatcher` option is not one.
 */
export function dispatcherFor({ init, redirect }: TransportRequest): Dispatcher | undefined {
  // A dispatcher follows no redirects. The runtime's rules for them are those of `fetch`.
  if (redirect === 'follow') return undefined;
  const { dispatcher } = init as { dispatcher?: unknown };
  return dispatcher ? checkDispatcher(dispatcher) : globalDispatcher();
}

function checkDispatcher(value: unknown): Dispatcher {
  if (typeof membersOf(value).dispatch !== 'function') refuse('dispatcher must be an undici Dispatcher.');
  return value as Dispatcher;
}
