// Each client is `create({ url, timeout, delay }, extra)`, which gives `call(method, path, options)`. A setting
// that is not given stays at the client's default. `extra` is a remedy, in the client's own terms.

const defined = (object) =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
const asksForLong = (seconds) => Number(seconds) > 60;

export const CLIENTS = {
  surefetch: {
    async create({ url, timeout, delay }) {
      const { createClient } = await import('../../../dist/node.js');
      // Jitter takes up to half of a wait away.
      const api = createClient({ baseUrl: url, timeout, retry: { baseDelay: delay && 2 * delay } });
      return (method, path, options) => api[method.toLowerCase()](path, options);
    },
    bodyOf: (error) => error.body,
    outcomeOf: (error) => error.outcome,
    async walk(url) {
      const { byLink, createClient } = await import('../../../dist/node.js');
      return createClient().paginate(url, { style: byLink() }).toArray();
    },
    async payDurably(url, file) {
      const { createClient } = await import('../../../dist/node.js');
      const { sqliteStore } = await import('../../../dist/sqlite.js');
      const store = sqliteStore(new (await import('libsql')).default(file));
      return createClient({ baseUrl: url, idempotency: true, store }).post('a', {
        json: {},
        intent: 'pay:1',
      });
    },
  },

  ky: {
    async create({ url, timeout, delay }, extra) {
      const retry = delay === undefined ? undefined : { delay: () => delay };
      const api = (await import('ky')).default.create(defined({ prefixUrl: url, timeout, retry, ...extra }));
      return (method, path, options) => api(path, { method, ...options }).json();
    },
    bodyOf: (error) => error.data,
    remedies: {
      4: ['`signal`', () => ({ signal: abortIn(1000) })],
      7: [
        '`retry.methods`, `retry.statusCodes`',
        () => ({ retry: { methods: ['post'], statusCodes: [409] } }),
      ],
      9: [
        'a `retry.shouldRetry` function',
        () => ({
          retry: {
            shouldRetry: ({ error }) =>
              asksForLong(error.response?.headers.get('retry-after')) ? false : undefined,
          },
        }),
      ],
      12: [
        'a `beforeError` hook',
        () => ({
          hooks: {
            beforeError: [async (error) => Object.assign(error, { data: await error.response.json() })],
          },
        }),
      ],
      16: ["`redirect: 'manual'`", () => ({ redirect: 'manual' })],
      17: ["`redirect: 'manual'`", () => ({ redirect: 'manual' })],
    },
  },

  got: {
    async create({ url, timeout, delay }, extra) {
      // To got, a delay of 0 means no retry.
      const calculateDelay = ({ computedValue }) => computedValue && Math.max(1, delay);
      const api = (await import('got')).default.extend({
        prefixUrl: url,
        responseType: 'json',
        resolveBodyOnly: true,
        timeout: { request: timeout },
        retry: delay === undefined ? {} : { calculateDelay },
        ...extra,
      });
      return (method, path, options) => api(path, { method, ...options });
    },
    bodyOf: (error) => error.response?.body,
    walk: async (url) => (await import('got')).default.paginate.all(url),
    remedies: {
      7: [
        '`retry.methods`, `retry.statusCodes`',
        () => ({ retry: { methods: ['POST'], statusCodes: [409] } }),
      ],
      9: ['`retry.maxRetryAfter`', () => ({ retry: { maxRetryAfter: 60_000 } })],
      10: ['`retry.maxRetryAfter`', () => ({ retry: { maxRetryAfter: 60_000 } })],
      16: ['`followRedirect: false`', () => ({ followRedirect: false })],
    },
  },

  axios: {
    packages: ['axios', 'axios-retry'],
    async create({ url, timeout, delay }, { retryCondition = undefined, ...extra } = {}) {
      // It would otherwise heed a proxy in the environment, which the others do not.
      const api = (await import('axios')).default.create({ baseURL: url, timeout, proxy: false, ...extra });
      const retryDelay = delay === undefined ? undefined : () => delay;
      (await import('axios-retry')).default(api, defined({ retryDelay, retryCondition }));
      return async (method, url, { json = undefined, ...options } = {}) =>
        (await api({ method, url, data: json, ...options })).data;
    },
    bodyOf: (error) => error.response?.data,
    remedies: {
      3: ['a `retryCondition` function', () => ({ retryCondition: ({ config }) => config.method === 'get' })],
      5: [
        'a `retryCondition` function',
        () => ({ retryCondition: ({ config }) => config.method !== 'post' }),
      ],
      7: ['a `retryCondition` function', () => ({ retryCondition: ({ status }) => status === 409 })],
      9: ['a `retryCondition` function', () => ({ retryCondition: waitsBriefly })],
      10: ['a `retryCondition` function', () => ({ retryCondition: waitsBriefly })],
      15: ['`redact`', () => ({ redact: ['authorization'] })],
      16: ['`sensitiveHeaders`', () => ({ sensitiveHeaders: ['X-Api-Key'] })],
      17: ['`maxRedirects: 0`', () => ({ maxRedirects: 0 })],
    },
  },

  ofetch: {
    async create({ url, timeout, delay }, extra) {
      const api = (await import('ofetch')).ofetch.create(
        defined({ baseURL: url, timeout, retryDelay: delay, ...extra }),
      );
      return (method, path, { json = undefined, ...options } = {}) =>
        api(path, { method, body: json, ...options });
    },
    bodyOf: (error) => error.data,
    remedies: {
      1: ['`retry: 3`', () => ({ retry: 3 })],
      4: ['`signal`', () => ({ signal: abortIn(1000), timeout: undefined })],
      7: ['`retry: 3`', () => ({ retry: 3 })],
      8: [
        'a `retryDelay` function',
        () => ({ retryDelay: ({ response }) => 1000 * response.headers.get('retry-after') }),
      ],
      9: ['`retryStatusCodes` without 429', () => ({ retryStatusCodes: [500, 502, 503, 504] })],
      10: ['`retryStatusCodes` without 429', () => ({ retryStatusCodes: [500, 502, 503, 504] })],
      16: ["`redirect: 'manual'`", () => ({ redirect: 'manual' })],
      17: ["`redirect: 'manual'`", () => ({ redirect: 'manual' })],
    },
  },
};

function waitsBriefly({ response }) {
  return !asksForLong(response?.headers['retry-after']);
}

/** Not `AbortSignal.timeout`, which Node 20 may collect once it is combined with another signal. */
function abortIn(ms) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
}
