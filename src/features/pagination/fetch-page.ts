import { PaginationError } from '../../base/errors.js';
import { failingAs } from '../../base/failure.js';
import { validate } from '../../core/attempt/validate.js';
import { createCall } from '../../core/call/create-call.js';
import { runCall } from '../../core/call/run.js';
import { namesIn, unsetting } from '../../http/request/query.js';
import type { ResponseHead } from '../../http/transport.js';
import { sendPlainly } from '../keys/plain.js';
import { planKey } from '../keys/plan.js';
import type { ClientSettings } from '../options.js';
import type { Search } from './style.js';

/** Passes a page's items through the walk's `schema`, if it has one. */
export type CheckItems = (items: unknown[]) => Promise<unknown[]>;

const selectorFailure = failingAs(PaginationError, 'got a page on which `items`, `next` or `more` threw');

/** Gets one page by an ordinary call, which fails with whatever `read` throws. */
export async function fetchPage<Page>(
  { settings, method, path }: { settings: ClientSettings; method: string; path: string | URL },
  { url, json }: Search,
  read: (data: unknown, head: ResponseHead, checkItems: CheckItems) => Promise<Page>,
): Promise<Page> {
  const { schema } = settings;
  const query = unsetting(namesIn(settings.query));
  const call = createCall({ ...settings, query, schema: undefined, json }, method, path, url.href);
  // A read has no key, and is refused one.
  planKey(call);
  const checkItems: CheckItems = async (items) =>
    schema ? Promise.all(items.map((item) => validate(schema, item, call.limits))) : items;

  // The page is read from the result, and not from the wire, since a plugin may have answered from a cache.
  const { data } = await runCall(call, sendPlainly, async (result) => {
    const { status, headers = new Headers() } = result;
    const head = {
      status,
      headers,
      url: result.url ?? url.href,
      redirected: false,
      header: (name: string) => headers.get(name),
    };
    return {
      ...result,
      data: await read(result.data, head, checkItems).catch((cause) =>
        Promise.reject(selectorFailure(cause)),
      ),
    };
  });
  return data as Page;
}
