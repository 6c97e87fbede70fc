// Workarounds for particular runtimes and frameworks.
import { readBlob } from '../base/bytes.js';
import { refuse } from '../base/checks.js';
import { membersOf } from '../base/json.js';
import { quietly } from '../base/quietly.js';
import { isSafe } from '../policy/methods.js';

// When a reused connection drops, some runtimes silently send the request again. `fetch` then reports
// only what happened to the second copy.

/**
 * Chromium does so with any request. We assume the same of other browsers, and of React
 * Native, which passes its requests to the phone's own HTTP stack.
 */
export const inBrowser = (): boolean => 'isSecureContext' in globalThis || inReactNative();

const inReactNative = (): boolean => globalThis.navigator?.product === 'ReactNative';

/** Bun does so with idempotent methods, and then reports a dead server as a refused connection. */
export const bunMayResend = (method: string): boolean => 'Bun' in globalThis && /^(PUT|DELETE)$/.test(method);

/** Deno does so with any request whose body is not a Blob or a stream. */
export function onceOnly(method: string, body: unknown): unknown {
  const atRisk = 'Deno' in globalThis && !isSafe(method);
  return atRisk ? new Blob([(body ?? '') as BlobPart]) : body;
}

/**
 * XHR, and React Native's `fetch` on top of it, follow every redirect silently. Only the final URL
 * shows a redirect, and a phone may have escaped that URL differently.
 */
export function wasRedirected(
  { url, redirected }: { url: string; redirected?: boolean },
  asked: URL,
): boolean {
  const plain = (href: string): string => unescape(href.replace(/\??(#.*)?$/, ''));
  return redirected ?? (!!url && plain(url) !== plain(asked.href));
}

const NEXT_SIGNAL = /^(NEXT_|DYNAMIC_SERVER_USAGE|BAILOUT_TO_|HANGING_PROMISE_)/;

/** Whether a framework threw this to control rendering. It must then be rethrown unchanged. */
export function isControlFlow(thrown: unknown): boolean {
  const { digest, code, $$typeof, status } = membersOf(thrown);
  // The `redirect()` of React Router and SvelteKit throws a Response or a similar object, not an Error.
  const isRedirect =
    !(thrown instanceof Error) && typeof status === 'number' && status >= 300 && status < 400;
  return isRedirect || $$typeof === Symbol.for('react.postpone') || NEXT_SIGNAL.test(String(digest ?? code));
}

/** Firefox turns a stream into text, and gives it a type. WebKit fails later, and never asks for `duplex`. */
export function canSendStreams(url: URL): boolean {
  if (!globalThis.ReadableStream) return false;
  let able = !inBrowser();
  const probe = {
    method: 'POST',
    body: new ReadableStream(),
    get duplex() {
      able = true;
      return 'half';
    },
  };
  return !new Request(url, probe).headers.has('content-type') && able;
}

/** React Native's FormData cannot be iterated, and keeps whatever was appended as it is. */
export function entriesOfForm(form: FormData & { _parts?: [string, unknown][] }): [string, unknown][] {
  const entries = form._parts ?? form;
  return Symbol.iterator in entries ? [...entries] : refuse('body must be a standard FormData.');
}

/** Only Bun's `fetch` honours `proxy`. Any other would ignore it, and connect directly. */
export const takesProxyOption = (): boolean => 'Bun' in globalThis;

/** `fetch` sends a Blob that it does not know, such as jsdom's, as the text "[object Blob]". */
export function fetchCanSend(blob: Blob): boolean {
  return quietly(() => new Response(blob.slice(0, 0, 'a/b')).headers.get('content-type')) === 'a/b';
}

/** Node 20 has no `navigator`. */
const onNode = (): boolean => !globalThis.navigator || /^Node\.js/.test(navigator.userAgent);

const END_MARK = '(the end)';

/**
 * Node counts a Blob's bytes in 32 bits. A slice past that aborts the process, and `openAsBlob` wraps a file's
 * size around, so a server would accept the start of a large file as the whole file.
 * @throws TypeError
 */
export async function checkBlobSize(blob: unknown): Promise<void> {
  if (!onNode() || !(blob instanceof Blob)) return;
  if (blob.size + END_MARK.length >= 2 ** 32 || !(await endsAtItsSize(blob)))
    refuse('body has a Blob of about 4 GiB or more, which Node cannot measure. Send a stream.');
}

/** Appends a mark and reads from `size`. If the size is wrong, that returns more of the file and not the mark. */
async function endsAtItsSize(blob: Blob): Promise<boolean> {
  return new TextDecoder().decode(await readBlob(new Blob([blob, END_MARK]).slice(blob.size))) === END_MARK;
}

/**
 * React Native's own URL adds slashes and leaves `..` in, so URLs would be wrong. With no TextDecoder,
 * a write would be sent and its response lost.
 * @throws TypeError that names the polyfill.
 */
export function checkPolyfills(): void {
  if (!inReactNative()) return;
  if (new URL('http://a/b/../c').pathname !== '/c')
    refuse("URL is incomplete. Import 'react-native-url-polyfill/auto' first.");
  if (!globalThis.TextDecoder) refuse("TextDecoder is missing. Import '@bacons/text-decoder/install' first.");
}
