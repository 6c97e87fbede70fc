import * as is from '../../base/checks.js';
import { ignore } from '../../base/quietly.js';
import { applyOptions } from '../../core/options/settings.js';
import { isStream } from '../../http/request/body.js';
import type { CallOptions, ClientSettings } from '../options.js';
import { cursorPager } from './cursor.js';
import { createPageLoader, type Page, type PaginationPlan } from './page-loader.js';
import type { PageStyle, Selector } from './style.js';

export interface PaginateOptions extends Omit<CallOptions, 'as' | 'intent' | 'idempotencyKey' | 'safe'> {
  /** @default byCursor() */
  style?: PageStyle | undefined;
  /** Where a page's items are. @default `data`, `items`, the body if it is an array, or its only array */
  items?: Selector | undefined;
  /** The `next` of a page, to resume after it. */
  from?: string | undefined;
  /** Says that the total that pages state is an estimate, so that the list may end short of it. */
  total?: 'estimate' | undefined;
  /** Loads the next page while this one is consumed. @default false */
  prefetch?: boolean | undefined;
  /** A POST pages through a search, and is retried like a read. @default 'GET' */
  method?: 'GET' | 'POST' | 'QUERY' | undefined;
}

/** A lazy list. Nothing is sent until it is read, and each iteration starts from the beginning. */
export interface Paginated<Item, Data = unknown> extends AsyncIterable<Item> {
  pages(): AsyncGenerator<Page<Item, Data>, void, undefined>;
  /** The first page alone. */
  page(): Promise<Page<Item, Data>>;
  /** The first `max` items, or all of them. */
  toArray(max?: number): Promise<Item[]>;
}

/** @throws TypeError that names a bad option. */
export function paginate(
  client: ClientSettings,
  path: string | URL,
  options: PaginateOptions = {},
): Paginated<unknown> {
  const { style = cursorPager, items, from, total, prefetch, method = 'GET', ...callOptions } = options;
  const rules: is.Rules = {
    style: is.callback,
    items: is.member,
    // `null` and `''` are rejected, so that a finished export cannot start over by accident.
    from: ["a page's next, which is null on the last page", is.text[1]],
    total: is.oneOf('estimate'),
    prefetch: is.flag,
    body: ['one that every page can send, unlike a stream', (value) => !isStream(value)],
    method: ["'GET', 'POST' or 'QUERY'", (value) => /^(GET|POST|QUERY)$/i.test(`${value}`)],
  };
  is.checkAll('', { style, items, from, total, prefetch, method, body: options.body }, rules);
  is.check('path', path, is.url);
  const settings = applyOptions(client, { ...callOptions, as: 'json', safe: true });
  const plan: PaginationPlan = { settings, method, path, style, items, from, total };

  const list: Paginated<unknown> = {
    async *[Symbol.asyncIterator]() {
      for await (const page of list.pages()) for (const item of page.items) yield item;
    },
    pages: () => iteratePages(plan, prefetch),
    page: async () => createPageLoader(plan)(from),
    async toArray(max = Infinity) {
      is.check('max', max, is.count);
      const all: unknown[] = [];
      if (max > 0) for await (const item of list) if (all.push(item) >= max) break;
      return all;
    },
  };
  return list;
}

async function* iteratePages(
  plan: PaginationPlan,
  prefetch = false,
): AsyncGenerator<Page<unknown>, void, undefined> {
  const stop = new AbortController();
  const load = createPageLoader({ ...plan, settings: applyOptions(plan.settings, { signal: stop.signal }) });
  try {
    let page = await load(plan.from);
    while (page.next !== null) {
      const { next } = page;
      const early = prefetch ? load(next) : undefined;
      // The loop throws its error when it reaches that page. If the loop has ended, nobody needs the error.
      early?.catch(ignore);
      yield page;
      page = await (early ?? load(next));
    }
    yield page;
  } finally {
    stop.abort();
  }
}
