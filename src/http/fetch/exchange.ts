import { refuse } from '../../base/checks.js';
import { quietly } from '../../base/quietly.js';
import { isStream } from '../request/body.js';
import { UNKNOWN_ORIGIN } from '../request/url.js';
import { bunMayResend, onceOnly, wasRedirected } from '../runtime.js';
import { aroseBeforeSending } from '../socket-errors.js';
import { bufferedStream, type Exchange, type ResponseHead, type TransportRequest } from '../transport.js';
import { callFetch, viewAsObject } from './arguments.js';
import { adaptUpload } from './upload.js';

/** Builds the Request, and passes it to `fetch` once. @throws TypeError if it is malformed. */
export type Sender = (
  url: string,
  options: RequestInit,
  fetch: (request: Request) => Promise<Response>,
) => Promise<Response>;

const sendAsIs: Sender = (url, options, fetch) => fetch(new Request(url, options));

/**
 * One exchange over `fetch`.
 * @throws TypeError, before anything is sent, for what `fetch` cannot do.
 */
export function fetchTransport(request: TransportRequest, send = sendAsIs): Exchange {
  const { method, url, headers, body, redirect } = request;
  if (request.onUploadProgress && body !== undefined) {
    refuse(
      "onUploadProgress cannot be reported through fetch. Set transport to xhrTransport() from 'surefetch/xhr' in a browser, or undiciTransport() from 'surefetch/undici' on Node.",
    );
  }
  const controller = new AbortController();
  const upload = isStream(body) ? adaptUpload(url, body) : undefined;
  const options = {
    ...request.init,
    method,
    headers,
    body: upload?.stream ?? onceOnly(method, body),
    redirect,
    signal: controller.signal,
    duplex: 'half',
  };
  // This variable keeps the Request alive. Node stops passing an abort on once a Request is garbage collected.
  let input: Request;
  const responding = send(url.href, options as RequestInit, async (built) => {
    input = built;
    const init = { ...options, headers: viewAsObject(input.headers) } as RequestInit;
    // A wrapper that clones the Request locks its stream, and leaves another in its place.
    if (upload) Object.defineProperty(init, 'body', { get: () => input.body });
    return callFetch(request.fetch ?? fetch, input, init);
  });
  let response: Response;
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  const exchange: Exchange = {
    head: responding.then((received) => {
      response = received;
      return headOf(received, url);
    }),
    async read(take) {
      reader = streamOf(response)?.getReader();
      if (!reader) take(new Uint8Array(await response.arrayBuffer()));
      for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
        if (!take(next.value)) break;
      }
      // The server may have responded before it had read everything.
      upload?.stop();
    },
    stream: () => streamOf(response) ?? bufferedStream(exchange),
    cancel(reason) {
      controller.abort(reason);
      upload?.stop();
      // A mock's body ignores the signal. An error here only means that the body has already failed.
      quietly(() => (reader ?? response.body)?.cancel(reason));
    },
    // A runtime that follows redirects may have failed to connect on the second hop.
    neverLeft: (error) =>
      redirect === 'manual' && !bunMayResend(method) && !upload?.failed && aroseBeforeSending(error),
  };
  return exchange;
}

function headOf(response: Response, asked: URL): ResponseHead {
  const redirected = wasRedirected(response, asked);
  // The response to a relative URL keeps the placeholder origin, or it would seem to come from another one.
  const url = redirected || asked.origin !== UNKNOWN_ORIGIN ? response.url : '';
  // In SvelteKit's `load`, reading a header that the app has not allowed throws. It is absent, as under CORS.
  const header = (name: string): string | null => quietly(() => response.headers.get(name)) ?? null;
  let readable: Headers | undefined;
  return {
    status: response.status,
    statusText: response.statusText,
    url: url || asked.href,
    redirected,
    header,
    get headers() {
      readable ??= new Headers([...response.headers].filter(([name]) => header(name) !== null));
      return readable;
    },
  };
}

/**
 * A missing stream does not mean an empty body. React Native has none, and node-fetch has a Node stream.
 * Such a body is read with `arrayBuffer`, which also fails correctly if a wrapper has consumed it.
 */
function streamOf({ body, bodyUsed }: Response): ReadableStream<Uint8Array> | undefined {
  return body?.getReader && !bodyUsed ? body : undefined;
}
