import { HTTP_TOKEN, refuse } from '../../base/checks.js';
import type { JsonObject } from '../../base/json.js';
import type { Members } from '../../base/types.js';

/** Names are case-insensitive. `undefined` removes an inherited header, such as the client's. */
export type HeadersInput =
  Members<string | number | undefined> | Iterable<readonly [string, string | number | undefined]>;

/** By lower-case name. */
export type HeaderMap = Readonly<Record<string, string>>;

/** By lower-case name. `undefined` removes a header, even one that we would add by default. */
export type HeaderChanges = Readonly<Record<string, string | undefined>>;

const HEADER_VALUE = /^[\t -~\x80-\xff]*$/;

/** @throws TypeError that names `option` and the header, and never shows the value. */
export function mergeHeaders(base: HeaderChanges, input: unknown, option: string): HeaderChanges {
  if (typeof input !== 'object' || !input) refuse(`${option} must give an object of headers.`);
  const merged = copyOf(base);
  const merge = (name: string, value: unknown): void => {
    if (!HTTP_TOKEN.test(name)) refuse(`${option} has an invalid header name.`);
    const text = value === undefined || value === null ? undefined : `${value}`.trim();
    if (text && (typeof value === 'object' || typeof value === 'function' || !HEADER_VALUE.test(text))) {
      refuse(`${option}: ${name} must be one line of Latin-1 text.`);
    }
    merged[name.toLowerCase()] = text;
  };
  if (Symbol.iterator in input)
    for (const [name, value] of input as Iterable<[string, unknown]>) merge(name, value);
  else for (const name of Object.keys(input)) merge(name, (input as JsonObject)[name]);
  return merged;
}

export function withHeader(base: HeaderChanges, name: string, value: string | undefined): HeaderChanges {
  const changed = copyOf(base);
  changed[name] = value;
  return changed;
}

/** Not a spread: V8 is slow to add members to the result of one. */
function copyOf(headers: HeaderChanges): Record<string, string | undefined> {
  return Object.assign({}, headers);
}

/** Merges the layers. A later layer overrides an earlier one. */
export function resolveHeaders(...layers: (HeaderChanges | undefined)[]): HeaderMap {
  const changes: HeaderChanges = Object.assign({}, ...layers);
  const headers: Record<string, string> = {};
  for (const name in changes) {
    const value = changes[name];
    if (value !== undefined) headers[name] = value;
  }
  return headers;
}

/** For a follow-up request: drops the headers that describe the first request's body or target. */
export function withoutContentHeaders(headers: HeaderChanges): HeaderChanges {
  return pickHeaders(headers, (name) => !/^(content|if)-/.test(name));
}

export function pickHeaders(headers: HeaderChanges, wanted: (name: string) => boolean): HeaderChanges {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => wanted(name)));
}
