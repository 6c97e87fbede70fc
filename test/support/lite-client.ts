// The vitest project `lite` loads this as `surefetch`. Each client and call gets only the parts that its options need.
import * as lite from '../../src/public/lite.js';

export * from '../../src/public/lite.js';

export function partsFor(options) {
  const has = (...names: string[]) => names.some((name) => options?.[name] !== undefined);
  const hasStream = options?.as === 'stream' || Symbol.asyncIterator in Object(options?.body);
  return [
    has('plugins') && lite.withPlugins,
    has('reconcile') && lite.withReconcile,
    (has('intent') || options?.idempotency?.reserve) && lite.withIntents,
    has('maxInFlight') && lite.withRateLimits,
    (has('idleTimeout', 'onDownloadProgress', 'onUploadProgress') || hasStream) && lite.withStreams,
  ].filter(Boolean);
}

function withItsParts(options) {
  const use = partsFor(options);
  return use.length > 0 ? { use, ...options } : options;
}

function wrap(api) {
  const verbs = ['get', 'head', 'options', 'post', 'put', 'patch', 'delete'].map((verb) => [
    verb,
    (path, options) => api[verb](path, withItsParts(options)),
  ]);
  return {
    ...api,
    ...Object.fromEntries(verbs),
    request: (method, path, options) => api.request(method, path, withItsParts(options)),
    extend: (options) => wrap(api.extend(withItsParts(options))),
    paginate: (path, options) => lite.paginate(api, path, withItsParts(options)),
    intents: api.extend({ use: [lite.withIntents] }).intents,
  };
}

export const createClient = (options) => wrap(lite.createClient(withItsParts(options)));
