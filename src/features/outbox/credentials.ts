import { ProblemError } from '../../base/errors.js';
import { bigIntAsString, isObject } from '../../base/json.js';
import type { Verdict } from '../../core/report.js';
import type { Settings } from '../../core/settings.js';
import { pickHeaders } from '../../http/request/headers.js';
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
  const masked = JSON.stringify({ status, type, title, ...told }, (name, value) => {
    if (typeof value === 'string') return mask(value, secrets);
    // Extensions come from the client's `parseJson`, which may have made BigInts.
    if (!isObject(value) || 'toJSON' in value) return bigIntAsString(name, value);
    return Object.fromEntries(Object.entries(value).map(([member, held]) => [mask(member, secrets), held]));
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
