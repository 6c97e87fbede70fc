import { PaginationError } from '../../base/errors.js';
import { failingAs } from '../../base/failure.js';
import type { Limits } from '../../base/limits.js';
import { createCall } from '../../core/call/create-call.js';
import type { Result } from '../../core/call/hooks.js';
import { runCall } from '../../core/call/run.js';
import { namesIn, unsetting } from '../../http/request/query.js';
import { sendPlainly } from '../keys/plain.js';
import { planKey } from '../keys/plan.js';
import type { ClientSettings } from '../options.js';
import type { Search } from './style.js';

const selectorFailure = failingAs(PaginationError, 'got a page on which `items`, `next` or `more` threw');

/** Gets one page by an ordinary call, which fails with whatever `read` throws. */
export async function fetchPage<Page>(
  { settings, method, path }: { settings: ClientSettings; method: string; path: string | URL },
  { url, json }: Search,
  read: (result: Result, limits: Limits) => Promise<Page>,
): Promise<Page> {
  const query = unsetting(namesIn(settings.query));
  const call = createCall({ ...settings, query, schema: undefined, json }, method, path, url.href);
  // This throws if the caller has given a key, which a read must not have.
  planKey(call);
  // The page is read from the result, and not from the response, since a plugin may return a cached one.
  const { data } = await runCall(call, sendPlainly, async (result) => ({
    ...result,
    data: await read(result, call.limits).catch((cause) => Promise.reject(selectorFailure(cause))),
  }));
  return data as Page;
}
