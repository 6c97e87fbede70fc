import { HTTP_TOKEN } from '../../base/checks.js';
import { UNKNOWN_ORIGIN } from '../request/url.js';

type Fetch = (request: Request, init: RequestInit) => Promise<Response>;

/**
 * Each of `request` and `init` is the whole request. A wrapper or a polyfill may read only one of them, and would
 * otherwise send no key, no credentials or no body.
 */
export function callFetch(fetch: Fetch, request: Request, init: RequestInit): Promise<Response> {
  const { url } = request;
  // Another library's `fetch`, such as undici's, knows only its own Request and takes any other for a URL.
  request.toString = () => url;
  // A Request cannot hold a relative URL, so a framework's `fetch` gets the path instead. One that takes no
  // `init` keeps the Request, since a path alone would be a GET.
  const byPath = url.startsWith(`${UNKNOWN_ORIGIN}/`) && fetch.length !== 1;
  return byPath
    ? (fetch as typeof globalThis.fetch)(url.slice(UNKNOWN_ORIGIN.length), init)
    : fetch(request, init);
}

/**
 * Shows `headers` as a plain object, which a wrapper can spread. It is a view and not a copy because
 * `init.headers` replaces the Request's: a copy would drop what a wrapper had set there.
 */
export function viewAsObject(headers: Headers): Record<string, string> {
  const read = (name: string | symbol): string | undefined =>
    typeof name === 'string' && HTTP_TOKEN.test(name) ? (headers.get(name) ?? undefined) : undefined;
  return new Proxy(
    {},
    {
      ownKeys: () => [...headers.keys()],
      getOwnPropertyDescriptor: (_, name) =>
        read(name) === undefined ? undefined : { value: read(name), enumerable: true, configurable: true },
      has: (_, name) => read(name) !== undefined,
      get(plain, name) {
        // This lets `fetch` read them all in one pass.
        if (name === Symbol.iterator) return () => headers.entries();
        // Some wrappers take `init.headers` for a Headers.
        const isMethod = /^(get|set|has|append|delete)$/.test(String(name));
        return isMethod ? headers[name as 'get'].bind(headers) : (read(name) ?? Reflect.get(plain, name));
      },
      set(_, name: string, value) {
        headers.set(name, value);
        return true;
      },
      deleteProperty(_, name: string) {
        headers.delete(name);
        return true;
      },
    },
  );
}
