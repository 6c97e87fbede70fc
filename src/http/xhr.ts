import { refuse } from '../base/checks.js';
import { quietly } from '../base/quietly.js';
import { fetchTransport } from './fetch/exchange.js';
import { isStream } from './request/body.js';
import { wasRedirected } from './runtime.js';
import {
  bufferedStream,
  type Exchange,
  type ResponseHead,
  type Transport,
  type TransportRequest,
} from './transport.js';

/**
 * Sends requests that have a body through XMLHttpRequest, which reports upload progress. XHR always
 * follows redirects, so a redirected write fails with `outcome: 'unknown'`.
 */
export function xhrTransport(): Transport {
  return (request) => (needsXhr(request) ? exchangeOverXhr(request) : fetchTransport(request));
}

/** XHR cannot stream a response or let us check a redirect, so `fetch` is used where possible. */
function needsXhr({ body, headers, onUploadProgress }: TransportRequest): boolean {
  if (body === undefined) return false;
  return !!onUploadProgress || !(isStream(body) || /event-stream|ndjson/.test(headers.accept ?? ''));
}

function exchangeOverXhr(request: TransportRequest): Exchange {
  const xhr = prepare(request);
  let fail: (reason: unknown) => void;
  const whole = new Promise<Uint8Array>((resolve, reject) => {
    fail = reject;
    xhr.onload = () => resolve(new Uint8Array(xhr.response ?? 0));
    xhr.onerror = xhr.onabort = () => reject(new Error('XMLHttpRequest failed, and does not say why.'));
  });
  const head = new Promise<ResponseHead>((resolve, reject) => {
    xhr.onreadystatechange = () => {
      // A failure also changes the state, and leaves the status at 0.
      if (xhr.status === 0) return;
      xhr.onreadystatechange = null;
      resolve(headOf(xhr, request.url));
    };
    whole.catch(reject);
  });
  xhr.send(request.body as XMLHttpRequestBodyInit);

  const exchange: Exchange = {
    head,
    async read(take) {
      // XHR buffers the whole body. Each progress event becomes an empty chunk, which resets `idleTimeout`.
      xhr.onprogress = () => take(new Uint8Array());
      take(await whole);
    },
    stream: () => bufferedStream(exchange),
    cancel(reason) {
      fail(reason ?? new Error('The request was cancelled.'));
      xhr.abort();
    },
    neverLeft: () => false,
  };
  return exchange;
}

/** @throws TypeError for what XHR cannot do. */
function prepare({ method, url, headers, body, init, onUploadProgress }: TransportRequest): XMLHttpRequest {
  if (!globalThis.XMLHttpRequest)
    refuse('xhrTransport needs XMLHttpRequest. On Node, leave transport unset.');
  if (isStream(body)) refuse('body cannot be a stream in XMLHttpRequest. Use a Blob.');
  // Ignoring one of these would send cookies or a request where the caller forbade it.
  const isForbidding = init.credentials === 'omit' || init.mode === 'same-origin' || init.integrity;
  if (isForbidding)
    refuse("XMLHttpRequest cannot honour credentials: 'omit', mode: 'same-origin' or integrity.");

  const xhr = new XMLHttpRequest();
  xhr.open(method, url.href);
  xhr.responseType = 'arraybuffer';
  xhr.withCredentials = init.credentials === 'include';
  for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
  // An upload listener forces a CORS preflight, so it is added only when needed.
  if (onUploadProgress) {
    xhr.upload.onloadstart = xhr.upload.onprogress = ({ loaded, total, lengthComputable }) =>
      onUploadProgress(lengthComputable ? { loaded, total } : { loaded });
  }
  return xhr;
}

function headOf(xhr: XMLHttpRequest, asked: URL): ResponseHead {
  const headers = new Headers();
  for (const [, name = '', value = ''] of xhr.getAllResponseHeaders().matchAll(/^([^:\r\n]+):(.*)$/gm)) {
    // XHR may pass on a header that `Headers` would refuse.
    quietly(() => headers.append(name, value));
  }
  return {
    status: xhr.status,
    statusText: xhr.statusText,
    url: xhr.responseURL || asked.href,
    redirected: wasRedirected({ url: xhr.responseURL }, asked),
    headers,
    header: (name) => headers.get(name),
  };
}
