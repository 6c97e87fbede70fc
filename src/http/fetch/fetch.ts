import ky from 'ky';
import { ignore } from '../../base/quietly.js';
import { isStream } from '../request/body.js';
import { bunMayResend, onceOnly } from '../runtime.js';
import { aroseBeforeSending } from '../socket-errors.js';
import type { Exchange, TransportRequest } from '../transport.js';
import { relayUpload } from './upload.js';

/** The default transport: ky over `fetch`. */
export function fetchTransport({ url, body, fetch: ownFetch, init, ...rest }: TransportRequest): Exchange {
  const controller = new AbortController();
  const options = { ...init, ...rest };
  const upload = isStream(body) ? relayUpload(url, body) : undefined;
  // These go around ky, which would copy the body for retries of its own and keep all of a stream.
  // The cast is for `duplex`, which the DOM's types lack.
  const whole = {
    ...options,
    body: upload?.stream ?? onceOnly(rest.method, body),
    signal: controller.signal,
    duplex: 'half',
  } as RequestInit;
  let response: Response;
  let sent: Request | undefined;
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  const answer = ky(url, {
    ...options,
    // ky's timeout ends at the headers, and its errors hold the request's credentials.
    retry: 0,
    timeout: false,
    throwHttpErrors: false,
    fetch(request) {
      if (!ownFetch) return fetch(request, whole);
      // A wrapper may look at its first argument alone. It is held because Node stops passing an
      // abort on once a Request has been collected.
      sent = new Request(request, whole);
      return ownFetch(sent, init);
    },
  });

  return {
    head: answer.then((received) => {
      response = received;
      const { status, redirected, headers } = received;
      return {
        status,
        url: received.url || url.href,
        redirected,
        headers,
        header: (name) => headers.get(name),
      };
    }),
    async read(take) {
      reader = response.body?.getReader();
      for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
        if (!take(next.value)) break;
      }
      // The server may have answered before it had read everything.
      upload?.stop();
    },
    stream: () => response.body ?? new Blob().stream(),
    cancel(reason) {
      controller.abort(reason);
      upload?.stop();
      // A mock's body does not heed the signal. One that has already failed needs no cancelling.
      (reader ?? response?.body)?.cancel(reason).catch(ignore);
    },
    // A runtime that follows redirects may have failed to connect on the second hop.
    neverLeft: (error) =>
      rest.redirect === 'manual' &&
      !bunMayResend(rest.method) &&
      !upload?.failed &&
      aroseBeforeSending(error),
  };
}
