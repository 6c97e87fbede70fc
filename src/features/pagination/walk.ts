import { digestText } from '../../base/ids.js';
import type { Settings } from '../../core/settings.js';
import { buildUrl, fillPath } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { type CheckItems, fetchPage } from './fetch-page.js';
import { createItemFinder, reportsFailure } from './items.js';
import { findCap, findMoreFlag, findOtherStyle, type Progress } from './signs-of-more.js';
import { failWalk, type PageStyle, type ReceivedPage, type Selector } from './style.js';

export interface Page<Item, Data = unknown> {
  items: Item[];
  /** Pass it as `from` to go on after this page. `null` on the last page. */
  next: string | null;
  /** The whole body. */
  data: Data;
  headers: Headers;
}

export interface WalkPlan {
  settings: Settings;
  method: string;
  path: string | URL;
  style: PageStyle;
  items: Selector | undefined;
  from: string | undefined;
}

export type LoadPage = (position: string | undefined) => Promise<Page<unknown>>;

/** Begins one pass over a list. Each page is an ordinary call, which fails if the walk cannot go on. */
export function startWalk({ settings, method, path, style, items: selector, from }: WalkPlan): LoadPage {
  const url = buildUrl(settings.baseUrl, fillPath(`${path}`, settings.params), settings.query);
  const pager = style({ url, json: settings.json });
  // Digests, since a cursor may run to kilobytes and a walk to millions of items.
  const visited = new Set<string>();
  const findItems = createItemFinder(selector);
  let progress: Progress | undefined =
    from === undefined && !pager.midway ? { items: 0, pages: 0 } : undefined;
  let cap: string | undefined;

  function findNext(page: ReceivedPage, reached: Progress | undefined): string | null {
    // Notion may mark its cap on any page.
    cap ??= findCap(page);
    const step = pager.step(page);
    if ('next' in step) {
      if (!visited.has(digestText(step.next))) return step.next;
      failWalk(
        'got a cursor that it has seen before. Check that style has the right byCursor({ param, in })',
      );
    }
    if (page.items.length === 0 && reportsFailure(page.data))
      failWalk('got errors in place of items', page.data);
    if (cap) failWalk(`would end the walk, but ${cap}. Narrow the query`);
    if (step.end === 'more-is-false') return null;
    const sign = step.end === 'member-missing' ? findOtherStyle(page, reached) : findMoreFlag(page);
    return sign ? failWalk(`would end the walk, but ${sign}`) : null;
  }

  async function readPage(
    data: unknown,
    head: ResponseHead,
    position: string | undefined,
    checkItems: CheckItems,
  ): Promise<Page<unknown>> {
    const found = head.status === 204 ? [] : findItems(data);
    const reached = progress && { items: progress.items + found.length, pages: progress.pages + 1 };
    const next = findNext({ data, items: found, head, position }, reached);
    const items = await checkItems(found);
    // Last, so that a page which fails here is not counted twice if it is retried.
    progress = reached;
    return { items, next, data, headers: head.headers };
  }

  return async (position) => {
    const search = pager.seek(position);
    visited.add(digestText(position ?? pager.start ?? ''));
    return fetchPage({ settings, method, path }, search, (data, head, checkItems) =>
      readPage(data, head, position, checkItems),
    );
  };
}
