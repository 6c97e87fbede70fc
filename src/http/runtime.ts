// When a reused connection drops, some runtimes send the request again, unasked and unseen. What `fetch`
// then reports is true of the copy alone.

/** Chromium does so with any request. Other browsers get no benefit of the doubt. */
export const inBrowser = (): boolean => 'isSecureContext' in globalThis;

/** Bun does so with idempotent methods, and then reports a dead server as a refused connection. */
export const bunMayResend = (method: string): boolean => 'Bun' in globalThis && /^(PUT|DELETE)$/.test(method);

/** Deno does so with any request whose body is not a Blob or a stream. */
export function onceOnly(method: string, body: unknown): unknown {
  const atRisk = 'Deno' in globalThis && /^(POST|PATCH)$/.test(method);
  return atRisk ? new Blob([(body ?? '') as BlobPart]) : body;
}
