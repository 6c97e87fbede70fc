import { refuse } from '../../base/checks.js';
import type { Settings } from '../../core/settings.js';
import { type FrozenBody, freezeBody } from './body.js';
import type { HeaderChanges } from './headers.js';
import { buildUrl } from './url.js';

/** What an attempt sends, less the credentials from `auth`. */
export interface Outgoing {
  readonly method: string;
  readonly url: URL;
  /** Those that the caller or the key added. They never leave the origin. */
  readonly headers: HeaderChanges;
  readonly body: FrozenBody;
  /** A redirect has led away from the origin that the call was made to. */
  readonly leftOrigin?: boolean;
}

/** @throws TypeError that names the option at fault. */
export function buildRequest(settings: Settings, method: string, target: string): Outgoing {
  const url = buildUrl(settings.baseUrl, target, settings.query);
  const body = freezeBody(settings);
  if ((body.form ?? body.payload) !== undefined && (method === 'GET' || method === 'HEAD')) {
    refuse(`A ${method} cannot have json or a body. Use query, or a POST with safe: true.`);
  }
  if (settings.schema && settings.as === 'stream') refuse("schema cannot check as: 'stream'.");
  let { headers } = settings;
  if (url.username || url.password) {
    // `fetch` refuses userinfo, and quotes it as it does so. `unescape` gives the bytes that `btoa` wants.
    const userinfo = `${url.username}:${url.password}`.replace(/%[\da-f]{2}/gi, unescape);
    headers = { authorization: `Basic ${btoa(userinfo)}`, ...headers };
    url.username = url.password = '';
  }
  return { method, url, headers, body };
}

/** The same request with one more header, or one fewer. */
export function withHeader(request: Outgoing, name: string, value: string | undefined): Outgoing {
  return { ...request, headers: { ...request.headers, [name]: value } };
}
