import { PaginationError } from '../../base/errors.js';
import { blame } from '../../base/failure.js';
import { createCall } from '../../core/call.js';
import { runCall } from '../../core/run.js';
import type { Settings } from '../../core/settings.js';
import { validate } from '../../http/response/decode.js';
import type { ResponseHead } from '../../http/transport.js';
import type { Search } from './style.js';

/** Passes a page's items through the walk's `schema`, if it has one. */
export type CheckItems = (items: unknown[]) => Promise<unknown[]>;

const blameSelector = blame(PaginationError, 'got a page on which `items`, `next` or `more` threw');

/** Gets one page by an ordinary call, which fails with whatever `read` throws. */
export async function fetchPage<Page>(
  { settings, method, path }: { settings: Settings; method: string; path: string | URL },
  { url, json }: Search,
  read: (data: unknown, head: ResponseHead, checkItems: CheckItems) => Promise<Page>,
): Promise<Page> {
  const { schema } = settings;
  const call = createCall({ ...settings, query: undefined, json }, method, path, url.href);
  const checkItems: CheckItems = async (items) =>
    schema ? Promise.all(items.map((item) => validate(schema, item, call.limits))) : items;
  call.refine = (data, head) =>
    read(data, head, checkItems).catch((cause) => Promise.reject(blameSelector(cause)));
  return (await runCall(call)).data as Page;
}
