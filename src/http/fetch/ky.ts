import ky from 'ky';
import { isStream } from '../request/body.js';
import type { Transport } from '../transport.js';
import { fetchTransport, type Sender } from './exchange.js';

/** Sends through ky. A stream body goes around it, since ky clones each request and would buffer the stream. */
export const kyTransport: Transport = (request) =>
  isStream(request.body) ? fetchTransport(request) : fetchTransport(request, sendWithKy);

/** Retries are the engine's job. ky's timeout ends at the headers, and its errors hold the request's credentials. */
const sendWithKy: Sender = (url, options, fetch) =>
  ky(url, {
    ...options,
    retry: 0,
    timeout: false,
    throwHttpErrors: false,
    // ky always passes the Request that it has built.
    fetch: (request) => fetch(request as Request),
  });
