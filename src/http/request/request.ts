import { refuse } from '../../base/checks.js';
import { type BodyOptions, type FrozenBody, freezeBody } from './body.js';
import type { HeaderChanges } from './headers.js';
import { buildUrl, UNKNOWN_ORIGIN, type UrlOptions } from './url.js';

/** What an attempt sends, without the credentials from `auth`. */
export interface Outgoing {
  readonly method: string;
  readonly url: URL;
  /** The headers that the caller, a plugin or the key added. */
  readonly headers: HeaderChanges;
  readonly body: FrozenBody;
  /** The header that carries the idempotency key, or will once the key is known. */
  readonly keyHeader?: string | undefined;
  /** The request goes to another origin than the call's, as after a redirect. */
  readonly leftOrigin?: boolean;
}

export interface RequestOptions extends UrlOptions, BodyOptions {
  readonly fetch?: unknown;
  readonly headers: HeaderChanges;
}

/** @throws TypeError that names the option at fault. */
export function buildRequest(options: RequestOptions, method: string, target: string): Outgoing {
  const url = buildUrl(target, options);
  if (!options.fetch && url.origin === UNKNOWN_ORIGIN) {
    refuse(
      'baseUrl or path must be an http or https URL. A relative one needs a page, or a fetch that takes it.',
    );
  }
  const body = freezeBody(options);
  if ((body.form ?? body.payload) !== undefined && (method === 'GET' || method === 'HEAD')) {
    refuse(`A ${method} cannot have json, a form or a body. Use query, or a POST with safe: true.`);
  }
  let { headers } = options;
  if (url.username || url.password) {
    // `fetch` rejects userinfo with an error that quotes it. `unescape` returns the bytes that `btoa` needs.
    const userinfo = `${url.username}:${url.password}`.replace(/%[\da-f]{2}/gi, unescape);
    headers = { authorization: `Basic ${btoa(userinfo)}`, ...headers };
    url.username = url.password = '';
  }
  return { method, url, headers, body, keyHeader: undefined };
}

/** Whether these changes would replace or remove the request's key. */
export function changesKey({ keyHeader, headers }: Outgoing, changes: HeaderChanges = {}): boolean {
  return !!keyHeader && keyHeader in changes && changes[keyHeader] !== headers[keyHeader];
}
