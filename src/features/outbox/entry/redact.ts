import { ProblemError } from '../../../base/errors.js';
import { bigIntAsString } from '../../../base/json.js';
import type { Settings } from '../../../core/call/call.js';
import { type HeaderChanges, pickHeaders } from '../../../http/request/headers.js';
import { parseBaseUrl } from '../../../http/request/url.js';
import { findEchoes, secretsIn, withBase64 } from '../../../http/response/echoes.js';

// No credential is stored: not among an entry's headers, and not where a server quotes one.

/** An error response, with any credentials that it quotes masked. */
export interface StoredProblem
  extends Pick<
    ProblemError,
    'status' | 'type' | 'title' | 'detail' | 'instance' | 'extensions' | 'fieldErrors'
  > {
  /** Its first 4 kB, as text. It is `undefined` if the server rejected the credentials. */
  body: string | undefined;
  /** `etag`, `location`, `retry-after` and request ids, by lower-case name. */
  headers: Record<string, string>;
}

const CREDENTIAL =
  /authorization|authentication|cookie|credential|passw|secret(?!ar)|signature|(?<!(lock|continuation)-)token(?!iz)|(api|access|functions|subscription)[-_]?key|(^|-)(auth|session|jwt)(-|$)/;

/** Takes a header's lower-case name. */
export function isCredential(name: string): boolean {
  return CREDENTIAL.test(name);
}

/** Masking too much costs little, so this covers more names than `isCredential`. */
const mayBeSecret = (name: string): boolean => isCredential(name) || /(?<!idempoten\w+)-key$/.test(name);

/** The headers that resolve a conflict, and those that a vendor's support asks for. */
const KEPT_HEADER = /^(etag|location|retry-after|cf-ray)$|(request|req|correlation|trace|debug)[-_]?id$/;

const MAX_BODY_BYTES = 4096;

/** Deeper than any real problem, and shallow enough for `JSON.stringify` on any stack. */
const MAX_DEPTH = 32;

/** The secrets that a request carried. They are masked wherever the response quotes them. */
export function secretsOf(
  { baseUrl, defaultQuery }: Settings,
  headers: HeaderChanges,
  fromAuth?: HeaderChanges,
): string[] {
  const baseQuery = baseUrl === undefined ? '' : parseBaseUrl(baseUrl).search;
  const inQuery = new URLSearchParams(`${baseQuery}&${defaultQuery}`).values();
  return [...secretsIn({ ...pickHeaders(headers, mayBeSecret), ...fromAuth }), ...inQuery].flatMap(
    withBase64,
  );
}

/**
 * What may be stored of an error response. With `mayQuoteOthers`, its free text is left out. A response that
 * rejects the credentials may quote them in a form that we would not recognise.
 */
export function problemOf(
  error: unknown,
  secrets: string[],
  mayQuoteOthers: boolean,
): StoredProblem | undefined {
  if (!(error instanceof ProblemError)) return undefined;
  const { status, type, title, detail, instance, extensions, fieldErrors } = error;
  const headers = Object.fromEntries([...error.headers].filter(([name]) => KEPT_HEADER.test(name)));
  const words = mayQuoteOthers
    ? { extensions: {}, fieldErrors: [] }
    : { detail, instance, extensions, fieldErrors };
  const problem = JSON.parse(maskedJson({ status, type, title, headers, ...words }, secrets));
  return { ...problem, body: mayQuoteOthers ? undefined : bodyText(error.body, secrets) };
}

/** Mask first, since truncating could leave half a secret. */
function bodyText(body: unknown, secrets: string[]): string | undefined {
  if (body === undefined) return undefined;
  const text = typeof body === 'string' ? mask(body, secrets) : maskedJson(body, secrets);
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(MAX_BODY_BYTES)).read);
}

function maskedJson(root: unknown, secrets: string[]): string {
  const depths = new WeakMap<object, number>();
  return JSON.stringify(root, function (this: object, name, value) {
    if (typeof value === 'string') return mask(value, secrets);
    // The client's `parseJson` may have made BigInts.
    if (typeof value !== 'object' || !value || 'toJSON' in value) return bigIntAsString(name, value);
    const depth = (depths.get(this) ?? 0) + 1;
    if (depth > MAX_DEPTH) return '…';
    const copy = Array.isArray(value)
      ? value
      : Object.fromEntries(Object.entries(value).map(([member, held]) => [mask(member, secrets), held]));
    depths.set(copy, depth);
    return copy;
  });
}

function mask(text: string, secrets: string[]): string {
  let masked = '';
  let copiedTo = 0;
  for (const [start, end] of findEchoes(text, secrets)) {
    // One secret may hold another.
    if (start >= copiedTo) masked += `${text.slice(copiedTo, start)}…`;
    copiedTo = Math.max(copiedTo, end);
  }
  return masked + text.slice(copiedTo);
}
