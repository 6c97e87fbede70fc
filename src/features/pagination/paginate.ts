import * as is from '../../base/checks.js';
import { ignore } from '../../base/quietly.js';
import { applyOptions } from '../../core/options/settings.js';
import { isStream } from '../../http/request/body.js';
import type { CallOptions, ClientSettings } from '../options.js';
import { defaultStyle } from './cursor.js';
import type { PageStyle, Selector } from './style.js';
import { type Page, startWalk, type WalkPlan } from './walk.js';

export interface PaginateOptions extends Omit<CallOptions, 'as' | 'intent' | 'idempotencyKey' | 'safe'> {
  /** @default byCursor() */
  style?: PageStyle | undefined;
  /** Where a page's items are. @default `data`, `items`, the body if it is an array, or its only array */
  items?: Selector | undefined;
  /** The `next` of a page, to resume after it. */
  from?: string | undefined;
  /** Says that the total which pages give is an estimate, so that a walk may end short of it. */
  total?: 'estimate' | undefined;
  /** Loads the next page while this one is consumed. @default false */
  prefetch?: boolean | undefined;
  /** A POST walks a search, and is retried like a read. @default 'GET' */
  method?: 'GET' | 'POST' | 'QUERY' | undefined;
}

/** A lazy list. Nothing is sent until it is read, and each reading starts anew. */
export interface Paginated<Item, Data = unknown> extends AsyncIterable<Item> {
  pages(): AsyncGenerator<Page<Item, Data>, void, undefined>;
  /** The first page alone. */
  page(): Promise<Page<Item, Data>>;
  /** The first `max` items, or all of them. */
  toArray(max?: number): Promise<Item[]>;
}

const RULES: is.Rules = {
  style: is.callback,
  items: is.member,
  // `null` and `''` are refused, so that a finished export cannot start over by accident.
  from: ["a page's next, which is null once the walk is over", is.text[1]],
  total: is.oneOf('estimate'),
  prefetch: is.flag,
  body: ['one that every page can send, unlike a stream', (value) => !isStream(value)],
  method: ["'GET', 'POST' or 'QUERY'", (value) => /^(GET|POST|QUERY)$/i.test(`${value}`)],
};

/** @throws TypeError that names a bad option. */
export function paginate(
  client: ClientSettings,
  path: string | URL,
  options: PaginateOptions = {},
): Paginated<unknown> {
  const { style = defaultStyle, items, from, total, prefetch, method = 'GET', ...callOptions } = options;
  is.checkAll('', { style, items, from, total, prefetch, method, body: options.body }, RULES);
  is.check('path', path, is.url);
  const settings = applyOptions(client, { ...callOptions, as: 'json', safe: true });
  const plan: WalkPlan = { settings, method, path, style, items, from, total };

  const list: Paginated<unknown> = {
    async *[Symbol.asyncIterator]() {
      for await (const page of list.pages()) for (const item of page.items) yield item;
    },
    pages: () => walkPages(plan, prefetch),
    page: async () => startWalk(plan)(from),
    async toArray(max = Infinity) {
      is.check('max', max, is.count);
      const all: unknown[] = [];
      if (max > 0) for await (const item of list) if (all.push(item) >= max) break;
      return all;
    },
  };
  return list;
}

async function* walkPages(plan: WalkPlan, prefetch = false): AsyncGenerator<Page<unknown>, void, undefined> {
  const left = new AbortController();
  const load = startWalk({ ...plan, settings: applyOptions(plan.settings, { signal: left.signal }) });
  try {
    let page = await load(plan.from);
    while (page.next !== null) {
      const { next } = page;
      const early = prefetch ? load(next) : undefined;
      // Its failure is for the loop to meet in its turn, or for nobody if the loop has left.
      early?.catch(ignore);
      yield page;
      page = await (early ?? load(next));
    }
    yield page;
  } finally {
    left.abort();
  }
}
