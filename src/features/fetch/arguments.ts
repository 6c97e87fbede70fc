import { refuse } from '../../base/checks.js';
import type { JsonObject } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import { isFetchOption } from '../../core/options/fetch-options.js';
import { isStream } from '../../http/request/body.js';
import { parseBaseUrl, parseUrl, rootOf } from '../../http/request/url.js';

/** The two arguments of `fetch`, merged as `fetch` merges them. */
export interface FetchArguments {
  readonly method: string;
  readonly url: URL;
  readonly redirect: RequestRedirect;
  /** As call options. */
  readonly options: { headers: Headers; body: BodyInit | null | undefined };
}

/** A Request reports these unasked. Passed on, they would override the client's, and cost Node its fast path. */
const DEFAULTS = {
  cache: 'default',
  credentials: 'same-origin',
  integrity: '',
  keepalive: false,
  mode: 'cors',
  referrer: 'about:client',
  referrerPolicy: '',
};

/** @throws TypeError for a bad URL or header, or a body that was already read. */
export async function readArguments(input: RequestInfo | URL, init: RequestInit): Promise<FetchArguments> {
  const request = typeof input === 'object' && 'url' in input ? input : undefined;
  const read = <Name extends keyof (RequestInit | Request)>(name: Name) =>
    init[name] === undefined ? request?.[name] : init[name];
  const url = parseUrl(request?.url ?? `${input}`) ?? refuse('toFetch needs an http or https URL.');
  url.hash = '';

  const headers = new Headers(read('headers'));
  const body = init.body ?? (request?.body === null ? null : request && (await bodyOf(request)));
  // The transport sets the length of any body that it can measure.
  if (!isStream(body)) headers.delete('content-length');
  // 'follow' is the default of `fetch`, and does not say that the caller trusts any target, as our 'follow' does.
  const redirect = read('redirect') ?? 'follow';
  const options: FetchArguments['options'] & JsonObject = { headers, body, signal: read('signal') };
  if (redirect !== 'follow') options.redirect = 'manual';
  for (const name of [...Object.keys(DEFAULTS), ...Object.keys(init)] as (keyof typeof DEFAULTS)[]) {
    if (isFetchOption(name) && !/^(duplex|window)$/.test(name) && read(name) !== DEFAULTS[name])
      options[name] = read(name);
  }
  return { method: read('method') ?? 'GET', url, redirect, options };
}

/** A Request shows every body as a stream. Only one that was made from a stream must stay one. */
async function bodyOf(request: Request): Promise<BodyInit | null> {
  // The Fetch standard allows 'no-cors' with any body but a stream, and has no other way to ask.
  const copy = quietly(() => new Request(request, { method: 'POST', mode: 'no-cors', signal: null }));
  if (!copy) return (!request.bodyUsed && request.body) || refuse("The Request's body was already read.");
  const bytes = await copy.arrayBuffer();
  // Firefox has no `request.body` to show that there is none.
  if (bytes.byteLength === 0) return null;
  // A check and `idempotency.field` expect text where the SDK most likely gave text.
  const isText = /json|urlencoded|^text\//i.test(request.headers.get('content-type') ?? '');
  const decode = () => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  return (isText && quietly(decode)) || bytes;
}

/** The path below `baseUrl`, or else the whole path. */
export function routeOf({ origin, pathname }: URL, baseUrl: string | URL | undefined): string {
  const root = baseUrl === undefined ? origin : rootOf(parseBaseUrl(baseUrl));
  const path = origin + pathname;
  return `${path}/`.startsWith(`${root}/`) ? path.slice(root.length) || '/' : pathname;
}
