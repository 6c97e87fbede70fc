import { refuse } from '../../base/checks.js';
import { quietly } from '../../base/quietly.js';
import { checkPolyfills } from '../runtime.js';
import type { ArrayFormat } from './fields.js';
import { defaultsBeside, encodeQuery, mergeQueries, namesIn, type Query } from './query.js';

/** A placeholder for when there is no page, and only the `fetch` option knows the origin. It has no address. */
export const UNKNOWN_ORIGIN = 'http://relative.invalid';

const ROOT_RELATIVE = /^\/(?![/\\\s])/;

/** Resolves `url` as a page would, or against `base`. Returns `undefined` unless it is HTTP or HTTPS. */
export function parseUrl(url: string | URL, base?: string): URL | undefined {
  const page = base ?? globalThis.document?.baseURI ?? globalThis.location?.href;
  const parsed = quietly(
    () => new URL(url, page ?? (ROOT_RELATIVE.test(`${url}`) ? UNKNOWN_ORIGIN : undefined)),
  );
  return parsed && /^https?:$/.test(parsed.protocol) ? parsed : undefined;
}

/** A header's value comes as one character per byte, and some servers put raw UTF-8 in a URL there. */
export function escapeBytes(reference: string): string {
  return reference.replace(/[\x80-\xff]/g, escape);
}

/** An absolute base URL is parsed once. A relative one is resolved for each call, since the page may navigate. */
export function holdBaseUrl(given: string | URL): string | URL {
  return (/^https?:\/\//i.test(`${given}`) && parseUrl(given)) || `${given}`;
}

/** Takes the result of `holdBaseUrl`. The result may be shared, and must not be changed. */
export function parseBaseUrl(baseUrl: string | URL): URL {
  if (baseUrl instanceof URL) return baseUrl;
  return (
    parseUrl(baseUrl) ?? refuse('baseUrl must be an http or https URL. Only a page may use a relative one.')
  );
}

/** The base URL with no trailing slash, userinfo or query. */
export function rootOf(base: URL): string {
  return base.origin + base.pathname.replace(/\/+$/, '');
}

/** What errors may show of a URL. */
export function redactUrl(url: URL): string {
  return url.origin + url.pathname;
}

/** The URL without userinfo or fragment, so that it can be saved and sent again. */
export function savedUrl(url: URL): string {
  return redactUrl(url) + url.search;
}

/** A path, which may be relative, without its query and fragment. */
export function withoutQuery(path: string): string {
  return path.replace(/[?#].*/s, '');
}

export interface UrlOptions {
  readonly baseUrl?: string | URL | undefined;
  /** The client's `query`, encoded. */
  readonly defaultQuery?: string | undefined;
  readonly query?: Query | undefined;
  readonly arrayFormat?: ArrayFormat | undefined;
}

/** @throws TypeError that names `baseUrl`, `path` or `query`. */
export function buildUrl(path: string, { baseUrl, defaultQuery, query, arrayFormat }: UrlOptions): URL {
  checkPolyfills();
  const base = baseUrl === undefined ? undefined : parseBaseUrl(baseUrl);
  const url = base ? joinUrl(base, path) : parseUrl(path);
  if (!url) refuse('path must be an http or https URL, or be relative to a baseUrl.');
  if (defaultQuery) {
    const overridden = [...namesIn(url.searchParams), ...namesIn(query)];
    url.search = mergeQueries(defaultsBeside(defaultQuery, overridden), url.search);
  }
  if (base?.search) url.search = mergeQueries(base.search, url.search);
  if (query) url.search = mergeQueries(url.search, encodeQuery(query, arrayFormat));
  return url;
}

function joinUrl(base: URL, path: string): URL | undefined {
  const absolute = /^https?:\/\//i.test(path);
  const root = `${rootOf(base)}/`;
  const prefix = /^[^?#]/.test(path) ? root : redactUrl(base);
  const url = parseUrl(absolute ? path : prefix + path.replace(/^\/+/, ''));
  if (url && (absolute ? url.origin !== base.origin : !`${redactUrl(url)}/`.startsWith(root))) {
    refuse(`path leads outside baseUrl, to ${redactUrl(url)}. Its credentials must not go there.`);
  }
  if (url && (base.username || base.password)) {
    url.username = base.username;
    url.password = base.password;
  }
  return url;
}
