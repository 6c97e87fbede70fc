// Each is loaded only in the process that measures it, and resolves a call to the parsed JSON.

export const OURS = { default: 'surefetch, default transport', undici: 'surefetch, undici transport' };

/** Keys are on. So are the timeout, the deadline and retries, by default. */
export async function surefetch(transport, baseUrl, options) {
  const { createClient } = await import('../../dist/index.js');
  const own = transport === 'undici' ? (await import('../../dist/undici.js')).undiciTransport() : undefined;
  return createClient({ baseUrl, idempotency: true, transport: own, ...options });
}

async function ours(transport, url) {
  const api = await surefetch(transport, url);
  return { get: (path) => api.get(path), post: (path, json) => api.post(path, { json }) };
}

const posting = (json) => ({
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(json),
});

/** The peers have their default settings. */
export const CLIENTS = {
  [OURS.default]: (url) => ours('default', url),
  [OURS.undici]: (url) => ours('undici', url),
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
