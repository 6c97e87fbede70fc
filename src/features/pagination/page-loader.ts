import { PaginationError } from '../../base/errors.js';
import { failingAs } from '../../base/failure.js';
import type { Limits } from '../../base/limits.js';
import { validate } from '../../core/attempt/validate.js';
import { createCall } from '../../core/call/create-call.js';
import { runCall } from '../../core/call/run.js';
import { fillPath } from '../../http/request/params.js';
import { namesIn, unsetting } from '../../http/request/query.js';
import { buildUrl } from '../../http/request/url.js';
import { sendPlainly } from '../keys/plain.js';
import { planKey } from '../keys/plan.js';
import type { ClientSettings } from '../options.js';
import { type CheckedOptions, CompletenessCheck } from './completeness.js';
import { createItemFinder } from './items.js';
import { listMembers } from './members.js';
import type { PageStyle, ReceivedPage, Selector } from './style.js';
import { findTotal } from './totals.js';

export interface Page<Item, Data = unknown> {
  items: Item[];
  /** Pass it as `from` to resume after this page. `null` on the last page. */
  next: string | null;
  /** The whole body. */
  data: Data;
  headers: Headers;
}

export interface PaginationPlan extends CheckedOptions {
  settings: ClientSettings;
  method: string;
  path: string | URL;
  style: PageStyle;
  items: Selector | undefined;
}

/** Begins one pass over a list. Each page is an ordinary call, which fails if the list would be incomplete. */
export function createPageLoader(plan: PaginationPlan): (position?: string) => Promise<Page<unknown>> {
  const { settings, method, path } = plan;
  const { schema, json, params } = settings;
  const pager = plan.style({ url: buildUrl(fillPath(`${path}`, params), settings), json });
  const findItems = createItemFinder(plan.items);
  const check = new CompletenessCheck(plan, pager, json);
  // The style's URL already has the query.
  const pageSettings = { ...settings, query: unsetting(namesIn(settings.query)), schema: undefined };

  async function readPage(
    response: Omit<ReceivedPage, 'items' | 'total'>,
    limits: Limits,
  ): Promise<Page<unknown>> {
    const { data, status, headers } = response;
    const found = status === 204 ? [] : findItems(response);
    const members = listMembers({ ...response, items: found });
    const total = plan.total ? undefined : findTotal(members);
    const page = { ...response, items: found, total: total?.count };
    const step = pager.step(page);
    const next = check.admit(page, members, total, step);
    const fresh = 'end' in step && step.end === 'past-the-end' ? [] : found;
    const items = schema ? await Promise.all(fresh.map((item) => validate(schema, item, limits))) : fresh;
    return { items, next, data, headers };
  }

  return async (position) => {
    const search = pager.seek(position);
    const call = createCall({ ...pageSettings, json: search.json }, method, path, search.url.href);
    // This throws if the caller has given a key, which a read must not have.
    planKey(call);
    // The page is read from the result, since a plugin may return a cached one. That may lack headers and a URL.
    const loading = runCall(call, sendPlainly, async (result) => {
      const { data, status, headers = new Headers(), url = search.url.href } = result;
      const page = await readPage({ data, status, headers, url, position }, call.limits).catch((cause) => {
        throw failingAs(PaginationError, 'got a page on which `items`, `next` or `more` threw')(cause);
      });
      return { ...result, data: page };
    });
    return loading.then(
      ({ data }) => data as Page<unknown>,
      (error) => {
        if (!check.isPastEnd(error.status)) throw error;
        return { items: [], next: null, data: undefined, headers: error.headers };
      },
    );
  };
}
