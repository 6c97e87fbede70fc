import type { Plugin, Result } from 'surefetch';

export function etagCache(cache = new Map<string, Result>()): Plugin {
  return {
    async call({ method, url, scope, headers }, next) {
      if (method !== 'GET' || !headers.get('accept')?.includes('json')) return next();
      const id = JSON.stringify([scope, url, headers.get('accept')]);
      const cached = cache.get(id);
      if (cached) headers.set('if-none-match', `${cached.headers.get('etag')}`);
      const result = await next();
      if (cached && result.status === 304) return cached;
      // A stream can be read only once. `toFetch` and `as: 'stream'` return one.
      if (result.headers.has('etag') && !(result.data instanceof ReadableStream)) cache.set(id, result);
      return result;
    },
  };
}
