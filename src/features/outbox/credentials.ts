import { ProblemError } from '../../base/errors.js';
import { bigIntAsString } from '../../base/json.js';
import type { Verdict } from '../../core/report.js';
import type { Settings } from '../../core/settings.js';
import { type HeaderChanges, pickHeaders } from '../../http/request/headers.js';
import { parseBaseUrl } from '../../http/request/url.js';
import { findEchoes, secretsIn, withBase64 } from '../../http/response/echoes.js';
import type { StoredProblem } from './types.js';

// No credential is stored: not among an entry's headers, and not where a server quotes one.

const CREDENTIAL =
  /authorization|authentication|cookie|credential|passw|secret(?!ar)|signature|(?<!(lock|continuation)-)token(?!iz)|(api|access|functions|subscription)[-_]?key|(^|-)(auth|session|jwt)(-|$)/;

/** Takes a header's lower-case name. */
export function isCredential(name: string): boolean {
  return CREDENTIAL.test(name);
}

/** These guard a cookie session, and are no credentials in themselves. */
const CSRF = /csrf|xsrf|forgery|verification-?token|requested-with/;

/** Whether the client's headers, its base URL's query or what `auth` gave say whose request it is. */
export function namesAccount(
  headers: HeaderChanges,
  query: URLSearchParams | undefined,
  given: HeaderChanges = {},
): boolean {
  const namesOf = (all: HeaderChanges): string[] =>
    Object.keys(all).filter((name) => all[name] !== undefined);
  const inQuery = [...(query?.keys() ?? [])].filter((name) => /key|token|sig/i.test(name));
  return [...namesOf(headers).filter(isCredential), ...inQuery, ...namesOf(given)].some(
    (name) => !CSRF.test(name),
  );
}

/** Deeper than any real problem, and shallow enough for `JSON.stringify` on any stack. */
const MAX_DEPTH = 32;

/** What may be stored of the answer that failed an attempt. */
export function problemOf(verdict: Verdict, settings: Settings): StoredProblem | undefined {
  const { failure, evidence } = verdict;
  if (failure.type !== ProblemError) return undefined;
  const { status, type, title, detail, instance, extensions, fieldErrors } = failure.members;
  // What a server says of bad credentials may quote them in a form that we would not know.
  const told = evidence.unauthorized
    ? { extensions: {}, fieldErrors: [] }
    : { detail, instance, extensions, fieldErrors };
  const secrets = secretsOf(verdict, settings);
  const depths = new WeakMap<object, number>();
  const masked = JSON.stringify({ status, type, title, ...told }, function (this: object, name, value) {
    if (typeof value === 'string') return mask(value, secrets);
    // Extensions come from the client's `parseJson`, which may have made BigInts.
    if (typeof value !== 'object' || !value || 'toJSON' in value) return bigIntAsString(name, value);
    const depth = (depths.get(this) ?? 0) + 1;
    if (depth > MAX_DEPTH) return '…';
    const copy = Array.isArray(value)
      ? value
      : Object.fromEntries(Object.entries(value).map(([member, held]) => [mask(member, secrets), held]));
    depths.set(copy, depth);
    return copy;
  });
  return JSON.parse(masked);
}

function secretsOf({ request, credentials }: Verdict, { baseUrl }: Settings): string[] {
  const baseQuery = baseUrl === undefined ? [] : parseBaseUrl(baseUrl).searchParams.values();
  return [
    ...secretsIn({ ...pickHeaders(request.headers, isCredential), ...credentials }),
    ...baseQuery,
  ].flatMap(withBase64);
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
