// A query may come from four places. From the lowest rank to the highest, they are the base URL, the client's
// `query`, the path and the call's `query`.
import { type ArrayFormat, encodeFields, type Fields } from './fields.js';

export type Query = Fields;

export function encodeQuery(query: Query, arrayFormat?: ArrayFormat): string {
  // Every server reads %20 as a space. Not every server reads + as one.
  return encodeFields('query', query, arrayFormat).replaceAll('+', '%20');
}

/** Adds a query to a path that may be relative. */
export function withQuery(path: string, query: Query = {}, arrayFormat?: ArrayFormat): string {
  const [, before, search = ''] = path.match(/^([^?#]*)([^#]*)/) ?? [];
  const merged = mergeQueries(search, encodeQuery(query, arrayFormat));
  return `${before}${merged && '?'}${merged}`;
}

/** A name in `higher` replaces that name in `lower`. Nothing is re-encoded, since that would break a signed URL. */
export function mergeQueries(lower: string, higher: string): string {
  const replaced = new URLSearchParams(higher);
  const kept = omitPairs(lower, (name) => replaced.has(name));
  return [kept, higher.replace(/^\?/, '')].filter(Boolean).join('&');
}

/** Removes these names from an encoded query, with all that is nested under them. */
export function withoutNames(search: string, names: readonly string[]): string {
  return omitPairs(search, (name) => names.some((outer) => name === outer || name.startsWith(`${outer}[`)));
}

/** What these names leave of the client's query. An item such as `ids[0]` or `ids[]` replaces its whole list. */
export function defaultsBeside(defaultQuery: string, names: readonly string[]): string {
  const stems = names.map((name) => name.replace(/\[\d*\].*/, ''));
  return withoutNames(defaultQuery, stems);
}

function omitPairs(search: string, isOmitted: (name: string) => boolean): string {
  const pairs = search.replace(/^\?/, '').split('&');
  return pairs.filter((pair) => ![...new URLSearchParams(pair).keys()].every(isOmitted)).join('&');
}

/** The top-level names of a query or of headers, including those whose value is `undefined`. */
export function namesIn(pairs: object = {}): string[] {
  return Symbol.iterator in pairs
    ? Array.from(pairs as Iterable<[string]>, ([name]) => name)
    : Object.keys(pairs);
}

/** For a call whose query is already in its path: a `query` that only removes these names from the client's. */
export function unsetting(names: readonly string[]): Query {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}
