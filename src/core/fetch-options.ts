import { refuse } from '../base/checks.js';
import { takesProxyOption } from '../http/runtime.js';

/** Handed to `fetch` as they are, with any keys that a framework adds to `RequestInit`. */
export type FetchOptions = OrUndefined<
  Omit<RequestInit, 'method' | 'headers' | 'body' | 'redirect' | 'signal' | 'window'>
> & {
  /** An undici dispatcher, for a proxy or mutual TLS. Node only. */
  dispatcher?: object | undefined;
};

type OrUndefined<T> = { [Name in keyof T]: T[Name] | undefined };

// `fetch` ignores a name that it does not know. These patterns are matched in lower case, letters only.

/** How other clients name the parts of a request and of its answer. */
const FOREIGN_NAMES =
  /^(url|prefix(url)?|searchparams|qs|data|formdata|payload|method|username|password|hooks|interceptors|adapter|canceltoken|withcredentials|on[a-z]+|transform[a-z]+|response[a-z]+|max[a-z]+|paramsserializer)$/;

/** How other clients are told to resolve to a failing answer. */
const NO_THROW_NAMES = /^(throwhttperrors|validatestatus|ignoreresponseerror|throwonerror|simple)$/;

/** How other clients are told to leave an answer compressed. */
const COMPRESSION_NAMES = /^(decompress|compress|gzip)$/;

/** How other clients set up a connection. */
const CONNECTION_NAMES = /proxy|agent|socket|^(ca|cert|key|pfx|https|lookup|rejectunauthorized)$/;

/** What only we can see to. */
const OWN_MATTERS = /idempot|retr(y|ie)|timeout|redirect|[cx]srf/;

/** @throws TypeError if `name`, which is none of `ours`, would be dropped in silence by `fetch`. */
export function checkFetchOption(name: string, ours: readonly string[]): void {
  if (name === 'proxy' && takesProxyOption()) return;
  const letters = lettersOf(name);
  const meant = ours.find((own) => isNear(letters, lettersOf(own)));
  if (meant) refuse(`${name} is not an option. Did you mean ${meant}?`);
  if (NO_THROW_NAMES.test(letters)) {
    refuse(`${name} is not an option. To get a failure as a value, wrap the call in catching().`);
  }
  if (COMPRESSION_NAMES.test(letters)) {
    refuse(
      `${name} is not an option. An answer is always decompressed. To ask for a plain one, set accept-encoding.`,
    );
  }
  if (CONNECTION_NAMES.test(letters)) {
    refuse(`${name} is not an option. For a proxy or a certificate on Node, set dispatcher.`);
  }
  if (FOREIGN_NAMES.test(letters) || OWN_MATTERS.test(letters)) {
    refuse(`${name} is not an option. Did you mean baseUrl, query, json, form, body, as, retry or plugins?`);
  }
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
