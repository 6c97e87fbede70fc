// Caches the page's own files, so that the app loads with no network.

/** build.js fills this in. */
declare const APP_SHELL: { version: string; files: string[] };

const CACHE_PREFIX = 'app-shell:';
const cacheName = CACHE_PREFIX + APP_SHELL.version;
const paths = ['/', ...APP_SHELL.files.map((file) => `/${file}`)];

export async function cacheAppShell(): Promise<void> {
  const cache = await caches.open(cacheName);
  await cache.addAll(paths.map((path) => new Request(path, { cache: 'reload' })));
}

export async function deleteOldAppShells(): Promise<void> {
  for (const name of await caches.keys()) {
    if (name.startsWith(CACHE_PREFIX) && name !== cacheName) await caches.delete(name);
  }
}

export function isInAppShell(request: Request): boolean {
  const url = new URL(request.url);
  return request.method === 'GET' && url.origin === location.origin && paths.includes(url.pathname);
}

export async function fromAppShell(request: Request): Promise<Response> {
  return (await caches.match(request, { cacheName, ignoreSearch: true })) ?? fetch(request);
}
