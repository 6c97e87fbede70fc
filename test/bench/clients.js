// Each is loaded only in the process that measures it, and resolves a call to the parsed JSON.

export const OURS = {
  default: 'surefetch',
  lite: 'surefetch/lite',
  plugin: 'surefetch, one plugin',
  patched: 'surefetch, patched fetch',
};

/** Keys are on. So are the timeout, the deadline and retries, by default. */
export async function surefetch(baseUrl, options, file = 'node.js') {
  // The folder's own package.json hides the package's name, so this is the file that Node resolves it to.
  const { createClient } = await import(`../../dist/${file}`);
  return createClient({ baseUrl, idempotency: true, ...options });
}

/** As a mock or a framework does, but with no work of its own. */
export function patchFetch() {
  const original = fetch;
  globalThis.fetch = (input, init) => original(input, init);
}

async function ours(url, options, file) {
  const api = await surefetch(url, options, file);
  return { get: (path) => api.get(path), post: (path, json) => api.post(path, { json }) };
}

const headerPlugin = {
  attempt(request, next) {
    request.headers.set('x-client', 'bench');
    return next();
  },
};

const posting = (json) => ({
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(json),
});

/** The peers have their default settings. */
export const CLIENTS = {
  [OURS.default]: (url) => ours(url),
  [OURS.lite]: (url) => ours(url, {}, 'lite-node.js'),
  [OURS.plugin]: (url) => ours(url, { plugins: [headerPlugin] }),
  [OURS.patched](url) {
    patchFetch();
    return ours(url);
  },
  async 'undici.request'(url) {
    const { request } = await import('undici');
    const send = async (path, options) => (await request(`${url}/${path}`, options)).body.json();
    return { get: send, post: (path, json) => send(path, posting(json)) };
  },
  async fetch(url) {
    const send = async (path, init) => (await fetch(`${url}/${path}`, init)).json();
    return { get: send, post: (path, json) => send(path, posting(json)) };
  },
  async ky(url) {
    const api = (await import('ky')).default.create({ prefixUrl: url });
    return { get: (path) => api.get(path).json(), post: (path, json) => api.post(path, { json }).json() };
  },
  async axios(url) {
    // It would otherwise heed a proxy in the environment, which the others do not.
    const api = (await import('axios')).default.create({ baseURL: url, proxy: false });
    return {
      get: async (path) => (await api.get(path)).data,
      post: async (path, json) => (await api.post(path, json)).data,
    };
  },
  async got(url) {
    const api = (await import('got')).default.extend({ prefixUrl: url });
    return { get: (path) => api.get(path).json(), post: (path, json) => api.post(path, { json }).json() };
  },
  async ofetch(url) {
    const api = (await import('ofetch')).ofetch.create({ baseURL: url });
    return { get: (path) => api(path), post: (path, body) => api(path, { method: 'POST', body }) };
  },
};
