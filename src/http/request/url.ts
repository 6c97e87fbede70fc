import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { Members } from '../../base/types.js';
import { checkPolyfills } from '../runtime.js';
import { type ArrayFormat, encodeFields, type Fields, scalarText } from './fields.js';

export type Query = Fields;

export type Params = Members<string | number | bigint | boolean>;

/** Stands for the origin where there is no page, and only the `fetch` option knows it. It never resolves. */
export const UNKNOWN_ORIGIN = 'http://relative.invalid';

const ROOT_RELATIVE = /^\/(?![/\\\s])/;

/** Resolves `url` as a page would, or against `base`. Anything but HTTP and HTTPS gives `undefined`. */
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

/** An absolute base URL is parsed once. A relative one is resolved for each call, as the page may move. */
export function holdBaseUrl(given: string | URL): string | URL {
  return (/^https?:\/\//i.test(`${given}`) && parseUrl(given)) || `${given}`;
}

/** Takes what `holdBaseUrl` gave. The result may be shared, and must not be changed. */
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

/** A URL that is fit to save and send again: it has no userinfo or fragment. */
export function savedUrl(url: URL): string {
  return redactUrl(url) + url.search;
}

/** A path, which may be relative, less its query and fragment. */
export function withoutQuery(path: string): string {
  return path.replace(/[?#].*/s, '');
}

/** @throws TypeError that names `baseUrl`, `path` or `query`. */
export function buildUrl(
  baseUrl: string | URL | undefined,
  path: string,
  query?: Query,
  arrayFormat?: ArrayFormat,
): URL {
  checkPolyfills();
  const base = baseUrl === undefined ? undefined : parseBaseUrl(baseUrl);
  const url = base ? joinUrl(base, path) : parseUrl(path);
  if (!url) refuse('path must be an http or https URL, or be relative to a baseUrl.');
  if (base?.search) url.search = mergeQueries(base.search, url.search);
  if (query) url.search = mergeQueries(url.search, encodeQuery(query, arrayFormat));
  return url;
}

/** Adds a query to a path that may be relative. */
export function withQuery(path: string, query: Query = {}, arrayFormat?: ArrayFormat): string {
  const [, before, search = ''] = path.match(/^([^?#]*)([^#]*)/) ?? [];
  const merged = mergeQueries(search, encodeQuery(query, arrayFormat));
  return `${before}${merged && '?'}${merged}`;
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

/** A name in `later` replaces that name in `earlier`. Neither is re-encoded, as a signed URL needs. */
function mergeQueries(earlier: string, later: string): string {
  const replaced = new URLSearchParams(later);
  const kept = earlier
    .slice(1)
    .split('&')
    .filter((pair) => [...new URLSearchParams(pair).keys()].some((name) => !replaced.has(name)));
  return [...kept, later.replace(/^\?/, '')].filter(Boolean).join('&');
}

function encodeQuery(query: Query, arrayFormat?: ArrayFormat): string {
  // Every server reads %20 as a space. Not every one reads + so.
  return encodeFields('query', query, arrayFormat).replaceAll('+', '%20');
}

/** @throws TypeError that names the param. */
export function fillPath(path: string, params: Params = {}): string {
  // In axios, `params` is the query. To drop a filter in silence could delete the wrong things.
  for (const name in path.includes('{') ? {} : params) {
    if (membersOf(params)[name] !== undefined)
      refuse(`params.${name} has no {${name}} in the path. Did you mean query?`);
  }
  return path.replace(/\{([^{}]+)\}/g, (braces, name: string) => {
    // Not a name, but text such as JSON in a query.
    if (!(name in params) && /[^\w.$-]/.test(name)) return braces;
    // Encoding throws on half a surrogate pair. URLs resolve dot segments, even encoded ones.
    const segment = quietly(() => encodeURIComponent(scalarText(membersOf(params)[name]) ?? ''));
    if (!segment || /^\.\.?$/.test(segment)) {
      refuse(`params.${name} must be a string or number, and not '', '.' or '..'.`);
    }
    return segment;
  });
}
