import ky from 'ky';
import type { Exchange, Transport, TransportRequest } from '../transport.js';
import { exchangeThrough } from './exchange.js';

/** ky over `fetch`. */
export const fetchTransport: Transport = (request) => throughKy(request);

/** `defaults` are options of `fetch` that any others overrule. */
export function throughKy(request: TransportRequest, defaults?: object): Exchange {
  const carry = (send: () => Promise<Response>): Promise<Response> => {
    let answer: Promise<Response> | undefined;
    const sendOnce = (): Promise<Response> => (answer ??= send());
    // The body and the signal go around ky, which would copy the one for retries of its own and keep all
    // of a stream. Its timeout ends at the headers, and its errors hold the request's credentials.
    return ky(request.url, {
      method: request.method,
      retry: 0,
      timeout: false,
      throwHttpErrors: false,
      // An answer from a hook spares ky a clone of its Request. If it is another library's Response, ky
      // passes over it and asks `fetch`.
      hooks: { beforeRequest: [sendOnce] },
      fetch: sendOnce,
    });
  };
  return exchangeThrough(request, carry, defaults);
}
