import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { Members } from '../../base/types.js';
import { scalarText } from './fields.js';

export type Params = Members<string | number | bigint | boolean>;

/** Only slashes, which would address the whole collection, or a dot segment, which a URL resolves. */
const UNSAFE_VALUE = /^\/*$|(^|\/)\.\.?(\/|$)/;

/**
 * Fills each `{name}` with one encoded segment. A `{+name}` keeps the slashes of its value (RFC 6570).
 * @throws TypeError that names the param.
 */
export function fillPath(path: string, params: Params = {}): string {
  if (!path.includes('{')) {
    // In axios, `params` is the query. Silently dropping a filter could delete the wrong records.
    for (const name in params) {
      if (membersOf(params)[name] !== undefined)
        refuse(`params.${name} has no {${name}} in the path. Did you mean query?`);
    }
    return path;
  }
  const filled = path.replace(/\{(\+?)([^{}]*)\}/g, (braces, plus: string, name: string, at: number) => {
    if (name in params || /^[\w.$-]+$/.test(name)) return encodeParam(name, membersOf(params)[name], !!plus);
    // A query may hold braces as text, such as JSON.
    if (/[?#]/.test(path.slice(0, at))) return braces;
    return refuse(`path has ${braces}, which params cannot fill. Use {name} or {+name}, or %7B for a brace.`);
  });
  // A value must not make the path start with two slashes, which would name a host.
  return path.startsWith('//') ? filled : filled.replace(/^\/+/, '/');
}

function encodeParam(name: string, value: unknown, keepsSlashes: boolean): string {
  // Encoding throws on half a surrogate pair.
  const encoded = quietly(() => encodeURIComponent(scalarText(value) ?? '')) ?? '';
  const text = keepsSlashes ? encoded.replaceAll('%2F', '/') : encoded;
  if (UNSAFE_VALUE.test(text))
    refuse(`params.${name} must be a string or number that is not empty and has no '.' or '..' segment.`);
  return text;
}
