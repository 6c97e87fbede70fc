import { ProblemError, type RequestError } from '../../base/errors.js';
import { bigIntAsString } from '../../base/json.js';
import type { Call } from '../../core/call.js';
import { parseBaseUrl } from '../../http/request/url.js';
import { MIN_ECHO_CHARS, secretsIn } from '../../http/response/echoes.js';
import type { StoredProblem } from './types.js';

// No credential is stored: not among an entry's headers, and not where a server quotes one.

const CREDENTIAL =
  /authorization|authentication|cookie|credential|passw|secret(?!ar)|signature|(?<!(lock|continuation)-)token(?!iz)|(api|access|functions|subscription)[-_]?key|(^|-)(auth|session|jwt)(-|$)/;

/** Takes a header's lower-case name. */
export function isCredential(name: string): boolean {
  return CREDENTIAL.test(name);
}

/** What may be stored of the answer that failed a call. */
export function problemOf(error: RequestError, call: Call): StoredProblem | undefined {
  if (!(error instanceof ProblemError)) return undefined;
  const { status, type, title, detail, instance, extensions, fieldErrors } = error;
  // What a server says of bad credentials may quote them in a form that we would not know.
  const told =
    status === 401 ? { extensions: {}, fieldErrors: [] } : { detail, instance, extensions, fieldErrors };
  const secrets = secretsOf(call);
  // Extensions come from the client's `parseJson`, which may have made BigInts.
  const masked = JSON.stringify({ title, ...told }, (name, value) =>
    typeof value === 'string'
      ? secrets.reduce((text, secret) => text.replaceAll(secret, '…'), value)
      : bigIntAsString(name, value),
  );
  return { status, type, ...JSON.parse(masked) };
}

/** The longest first, since one may hold another. */
function secretsOf({ settings, request, credentials }: Call): string[] {
  const headers = Object.entries(request.headers).filter(([name]) => isCredential(name));
  const baseQuery =
    settings.baseUrl === undefined ? [] : parseBaseUrl(settings.baseUrl).searchParams.values();
  return [...secretsIn({ ...Object.fromEntries(headers), ...credentials }), ...baseQuery]
    .filter((secret) => secret.length >= MIN_ECHO_CHARS)
    .sort((a, b) => b.length - a.length);
}
