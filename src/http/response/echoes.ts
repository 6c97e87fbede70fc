import { stringOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { HeaderChanges } from '../request/headers.js';
import type { Outgoing } from '../request/request.js';

// RFC 9457 §3.1.3 says that a title has no request data, but some servers quote the token that they reject.

const MAX_TITLE_CHARS = 200;

/** A shorter value, such as "card" or "open", is usually just a word in the server's message. */
const MIN_ECHO_CHARS = 6;

/** The text around the secrets in a header: a scheme, the names of cookies or parameters, and quotes. */
const AROUND_SECRETS = /(?:^|[;,] *)[\w-]+[ =](?=[^=])|"/;

/** The part of a title that is safe to log: one short line, which stops before it quotes the request. */
export function loggableTitle(title: string, request: Outgoing, credentials?: HeaderChanges): string {
  // A quote that begins in the part that is shown may end beyond it.
  const values = valuesOf(request, credentials).map((value) => value.slice(0, MAX_TITLE_CHARS));
  const [[quoteAt] = [Infinity]] = findEchoes(title.slice(0, 20 * MAX_TITLE_CHARS), values);
  const end = Math.min(quoteAt, MAX_TITLE_CHARS);
  return title.slice(0, end).replace(/[\s\p{Cc}]+/gu, ' ') + (end < title.length ? '…' : '');
}

function valuesOf({ url, headers, body }: Outgoing, credentials?: HeaderChanges): string[] {
  const text = stringOf(body.payload) ?? '';
  const inJson: unknown[] = [];
  const isJson = quietly(() => JSON.parse(text, (_name, value) => inJson.push(value)));
  const inBody = [
    ...(isJson ? inJson : [text, ...new URLSearchParams(text).values()]),
    ...(body.form ?? []).flat(),
  ];
  return [
    ...[...secretsIn({ ...headers, ...credentials }), ...url.searchParams.values()].flatMap(withBase64),
    ...inBody.filter((value) => typeof value !== 'object').map(String),
  ];
}

export function secretsIn(headers: HeaderChanges): string[] {
  return Object.values(headers).flatMap((value) => value?.split(AROUND_SECRETS) ?? []);
}

/** A secret and its base64 forms. If it is itself base64, as Basic credentials are, also its decoded parts. */
export function withBase64(secret: string): string[] {
  if (secret.length < MIN_ECHO_CHARS) return [];
  const encoded = quietly(() => btoa(secret).replace(/=+$/, '')) ?? '';
  const urlSafe = encoded.replaceAll('+', '-').replaceAll('/', '_');
  return [secret, encoded, urlSafe, ...(quietly(() => atob(secret).split(':')) ?? [])];
}

/** The spans of `text` that quote one of `values`, in order. Escaping on either side is ignored. */
export function findEchoes(text: string, values: string[]): [start: number, end: number][] {
  let plain = '';
  /** For each character of `plain`, the span of `text` that it came from. */
  const origins: [number, number][] = [];
  for (const { 0: token, index } of text.matchAll(ESCAPE_OR_CHAR)) {
    plain += unescapeToken(token);
    while (origins.length < plain.length) origins.push([index, index + token.length]);
  }

  const spans: [number, number][] = [];
  for (const value of new Set(values)) {
    if (value.length < MIN_ECHO_CHARS) continue;
    const wanted = value.replace(ESCAPE_OR_CHAR, unescapeToken);
    for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + wanted.length)) {
      spans.push([origins[at]?.[0] ?? 0, origins[at + wanted.length - 1]?.[1] ?? text.length]);
    }
  }
  return spans.sort(([a], [b]) => a - b);
}

/** Matches one character: URL-encoded (once or more), escaped for JSON or HTML, or plain. */
const ESCAPE_OR_CHAR =
  /%(?:25)*[\da-f]{2}(?:%(?:25)*[89ab][\da-f])*|\\(?:u[\da-f]{4}|[\\/"])|&(?:#x?[\da-f]{1,6}|amp|lt|gt|quot);|./gis;

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"' };

/** Also converts to lower case, and reads a plus as a space. */
function unescapeToken(token: string): string {
  const plain = token.length === 1 ? token : (quietly(() => decodeEscape(token.toLowerCase())) ?? token);
  return plain === '+' ? ' ' : plain.toLowerCase();
}

function decodeEscape(escaped: string): string {
  if (escaped[0] === '%') return decodeURIComponent(escaped.replace(/%(?:25)+(?=[\da-f]{2})/g, '%'));
  if (escaped[0] === '\\') return JSON.parse(`"${escaped}"`);
  return ENTITIES[escaped.slice(1, -1)] ?? String.fromCodePoint(Number(`0${escaped.slice(2, -1)}`));
}
