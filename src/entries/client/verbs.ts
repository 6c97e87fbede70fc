import { type Call, createCall } from '../../core/call.js';
import type { Result } from '../../core/hooks.js';
import { applyOptions, type Settings } from '../../core/settings.js';

/** The methods that make one call, which every client has. Their data is `unknown` until the types say more. */
export function verbsOf<Full extends Settings>(settings: Full, run: (call: Call<Full>) => Promise<Result>) {
  const start = (method: string, path: string | URL, options?: object): Promise<Result> =>
    run(createCall(applyOptions(settings, options), method, path));
  const verb = (method: string) => async (path: string | URL, options?: object) =>
    (await start(method, path, options)).data;
  return {
    get: verb('GET'),
    head: verb('HEAD'),
    options: verb('OPTIONS'),
    post: verb('POST'),
    put: verb('PUT'),
    patch: verb('PATCH'),
    delete: verb('DELETE'),
    request: async (method: string, path: string | URL, options?: object) => start(method, path, options),
  };
}
