import { refuse } from '../../base/checks.js';
import type { JsonObject } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import { isFetchOption } from '../../core/options/fetch-options.js';
import { isStream } from '../../http/request/body.js';
import { parseUrl } from '../../http/request/url.js';

/** A Request with no options. Made on first use, since importing must start nothing. */
let defaults: JsonObject | undefined;

/**
 * Merges the two arguments of `fetch` as `fetch` does, and turns them into call options.
 * @throws TypeError for a bad URL or header, or a body that was already read.
 */
export async function readArguments(input: string | URL | Request, init: RequestInit) {
  const request = typeof input === 'object' && 'url' in input ? input : undefined;
  const read = <Name extends keyof (RequestInit | Request)>(name: Name) =>
    init[name] === undefined ? request?.[name] : init[name];
  const url = parseUrl(request?.url ?? `${input}`) ?? refuse('toFetch needs an http or https URL.');
  url.hash = '';
  // The runtime's own error would quote the value, which may be a credential.
  const headers = quietly(() => new Headers(read('headers'))) ?? refuse('toFetch got an invalid header.');
  const body = init.body ?? (request && request.body !== null ? await bodyOf(request) : null);
  // The transport sets the length of any body that it can measure.
  if (!isStream(body)) headers.delete('content-length');

  const options: JsonObject = { headers, body, signal: read('signal') };
  // Every Request says 'follow', so that cannot mean what ours does: that any target is trusted.
  const redirect = read('redirect') ?? 'follow';
  if (redirect !== 'follow') options.redirect = 'manual';
  // A default that was passed on would override the client's option, and cost Node its fast path.
  defaults ??= new Request('http://localhost') as object as JsonObject;
  for (const source of [request, init]) {
    for (const name in source) {
      const value = isFetchOption(name) ? read(name as never) : undefined;
      if (value !== undefined && value !== defaults[name]) options[name] = value;
    }
  }
  return { method: read('method') ?? 'GET', url, headers, body, redirect, options };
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
