// `load` may read the response headers that the page's `allow` parameter names, and no others.
export function handle({ event, resolve }) {
  const allowed = event.url.searchParams.getAll('allow');
  return resolve(event, { filterSerializedResponseHeaders: (name) => allowed.includes(name) });
}
