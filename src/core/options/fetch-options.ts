import { takesProxyOption } from '../../http/runtime.js';

/** Passed to `fetch` as they are, with the options that a framework adds to `RequestInit`. */
export type FetchOptions = OrUndefined<
  Omit<RequestInit, 'method' | 'headers' | 'body' | 'redirect' | 'signal' | 'window'>
> & {
  /** An undici dispatcher, for a proxy or mutual TLS. Node only. */
  dispatcher?: object | undefined;
};

type OrUndefined<T> = { [Name in keyof T]: T[Name] | undefined };

/** The Fetch standard's options, less those that have a rule of ours. */
const STANDARD = /^(cache|credentials|duplex|integrity|keepalive|mode|priority|referrer(Policy)?|window)$/;

/** Those of Next.js, Cloudflare, Node, Deno, Bun, React Native and Chromium. */
const EXTENSIONS = /^(next|cf|dispatcher|client|tls|unix|verbose|reactNative|targetAddressSpace)$/;

/** `fetch` ignores a name that it does not know, so no other name is passed on. */
export function isFetchOption(name: string): boolean {
  return STANDARD.test(name) || EXTENSIONS.test(name) || (name === 'proxy' && takesProxyOption());
}
