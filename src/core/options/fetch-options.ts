import { refuse } from '../../base/checks.js';
import { takesProxyOption } from '../../http/runtime.js';

/** Handed to `fetch` as they are, with any keys that a framework adds to `RequestInit`. */
export type FetchOptions = OrUndefined<
  Omit<RequestInit, 'method' | 'headers' | 'body' | 'redirect' | 'signal' | 'window'>
> & {
  /** An undici dispatcher, for a proxy or mutual TLS. Node only. */
  dispatcher?: object | undefined;
};

type OrUndefined<T> = { [Name in keyof T]: T[Name] | undefined };

const OUR_NAMES = 'Did you mean baseUrl, query, json, form, body, as, retry or plugins?';

/**
 * Other clients' options, which `fetch` would ignore, each with the way forward. Names are matched in lower
 * case, letters only.
 */
const FOREIGN_OPTIONS: readonly (readonly [names: RegExp, advice: string])[] = [
  [
    /^(throwhttperrors|throwonerror|validatestatus|ignoreresponseerror|simple)$/,
    'To get a failure as a value, wrap the call in catching().',
  ],
  [/^(decompress|compress|gzip)$/, 'An answer is always decompressed. For a plain one, set accept-encoding.'],
  [/^(params|query|form)serializer$/, 'For how arrays are written, set arrayFormat.'],
  [
    /proxy|agent|socket|^(ca|cert|key|pfx|https?|lookup|family|localaddress|dnscache|rejectunauthorized|strictssl)$/,
    'For a proxy or a certificate on Node, set dispatcher.',
  ],
  // The parts of a request.
  [
    /^(url|prefix(url)?|searchparams|qs|data|formdata|multipart|payload|method|username|password)$/,
    OUR_NAMES,
  ],
  // How an answer is read.
  [/^(parse(as|response)|response[a-z]+|encoding|isstream|resolvebodyonly|max[a-z]+)$/, OUR_NAMES],
  // What runs around a call.
  [/^(hooks|interceptors|middleware|adapter|canceltoken|on[a-z]+|transform[a-z]+)$|serializer$/, OUR_NAMES],
  // What only we can see to.
  [/idempot|retr(y|ie)|timeout|redirect|[cx]srf|^follow$/, OUR_NAMES],
  [
    /^(withcredentials|(cookie)?jar)$/,
    'For cookies, set credentials in a browser, and headers or auth elsewhere.',
  ],
];

/** @throws TypeError if `name`, which is none of `ours`, would be dropped in silence by `fetch`. */
export function checkFetchOption(name: string, ours: readonly string[]): void {
  if (name === 'proxy' && takesProxyOption()) return;
  const letters = lettersOf(name);
  const meant = ours.find((own) => isNear(letters, lettersOf(own)));
  const advice = meant
    ? `Did you mean ${meant}?`
    : FOREIGN_OPTIONS.find(([names]) => names.test(letters))?.[1];
  if (advice) refuse(`${name} is not an option. ${advice}`);
}

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, '');
}

/** The same but for one slip: a letter added, dropped, changed, or swapped with the next. */
function isNear(a: string, b: string): boolean {
  if (a === b) return true;
  // Among short names, one letter makes another word.
  if (b.length < 4) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const sameAfter = (inA: number, inB: number): boolean => a.slice(at + inA) === b.slice(at + inB);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && sameAfter(2, 2);
  return swapped || sameAfter(1, 0) || sameAfter(0, 1) || sameAfter(1, 1);
}
