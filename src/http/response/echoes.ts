import { stringOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { HeaderChanges } from '../request/headers.js';
import type { Outgoing } from '../request/request.js';

// RFC 9457 §3.1.3 keeps particulars out of a title, but some servers quote the very token that they refuse.

const MAX_TITLE_CHARS = 200;

/** A shorter value, such as "card" or "open", is far more often a word of the server's own. */
export const MIN_ECHO_CHARS = 6;

/** What stands around the secrets in a header: a scheme, the names of cookies or parameters, and quotes. */
const AROUND_SECRETS = /(?:^|[;,] *)[\w-]+[ =](?=[^=])|"/;

/** As much of a title as may be logged: one short line, which stops where it first quotes the request. */
export function loggableTitle(title: string, request: Outgoing, credentials?: HeaderChanges): string {
  let end = MAX_TITLE_CHARS;
  for (const value of valuesOf(request, credentials)) {
    const text = typeof value === 'object' ? '' : `${value}`;
    const at = text.length < MIN_ECHO_CHARS ? -1 : title.slice(0, end + text.length).indexOf(text);
    if (at >= 0) end = at;
  }
  return title.slice(0, end).replace(/[\s\p{Cc}]+/gu, ' ') + (end < title.length ? '…' : '');
}

function valuesOf({ url, headers, body }: Outgoing, credentials?: HeaderChanges): unknown[] {
  const text = stringOf(body.payload) ?? '';
  const inJson: unknown[] = [];
  const isJson = quietly(() => JSON.parse(text, (_name, value) => inJson.push(value)));
  return [
    ...secretsIn({ ...headers, ...credentials }),
    ...url.searchParams.values(),
    ...(isJson ? inJson : [text, ...new URLSearchParams(text).values()]),
    ...(body.form ?? []).flat(),
  ];
}

export function secretsIn(headers: HeaderChanges): string[] {
  return Object.values(headers).flatMap((value) => value?.split(AROUND_SECRETS) ?? []);
}
