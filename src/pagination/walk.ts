import { createCall } from '../call/call.js';
import { validate } from '../call/decode.js';
import type { Limits } from '../call/limits.js';
import { runCall } from '../call/run.js';
import { PaginationError } from '../errors/errors.js';
import { blame } from '../errors/failure.js';
import { digestText } from '../keys/ids.js';
import { buildUrl, fillPath } from '../request/url.js';
import type { Settings } from '../settings.js';
import type { ResponseHead } from '../transport/transport.js';
import { findItems } from './items.js';
import { findLink } from './link-header.js';
import { findSignOfMore } from './signs-of-more.js';
import { failWalk, type PageStyle, type ReceivedPage, type Selector, select } from './style.js';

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

const blameSelector = blame(PaginationError, 'got a page on which `items`, `next` or `more` threw');

/** Begins one pass over a list. Each page is an ordinary call, which fails if the walk cannot go on. */
export function startWalk({ settings, method, path, style, items: selector, from }: WalkPlan): LoadPage {
  const url = buildUrl(settings.baseUrl, fillPath(`${path}`, settings.params), settings.query);
  const pager = style({ url, json: settings.json });
  // Digests, since a cursor may run to kilobytes and a walk to millions of items.
  const visited = new Set<string>();
  let itemsSeen = from === undefined && !pager.midway ? 0 : Infinity;
  let capped = false;

  function findNext(page: ReceivedPage, seen: number): string | null {
    // Notion stops a query at 10,000 rows and says so in this way alone, on any of its pages.
    capped ||= select('request_status.type', page.data) === 'incomplete';
    const step = pager.step(page);
    if ('next' in step) {
      if (!visited.has(digestText(step.next))) return step.next;
      failWalk(
        'got a cursor that it has seen before. Check that style has the right byCursor({ param, in })',
      );
    }
    if (capped) failWalk('would end the walk, but request_status is incomplete. Narrow the query');
    const sign = step.end !== 'told' && findSignOfMore(page, step.end === 'unstated', seen);
    return sign ? failWalk(`would end the walk, but ${sign}`) : null;
  }

  async function readPage(
    data: unknown,
    head: ResponseHead,
    position: string | undefined,
    limits: Limits,
  ): Promise<Page<unknown>> {
    const found = head.status === 204 ? [] : findItems(data, selector);
    // A first page that links to an earlier one is not the start of the list.
    const seen = !itemsSeen && findLink(head.header('link'), 'prev') ? Infinity : itemsSeen + found.length;
    const next = findNext({ data, items: found, head, position }, seen);
    const { schema } = settings;
    const items = schema ? await Promise.all(found.map((item) => validate(schema, item, limits))) : found;
    // Last, so that a page which fails here is not counted twice if it is retried.
    itemsSeen = seen;
    return { items, next, data, headers: head.headers };
  }

  return async (position) => {
    const { url, json } = pager.seek(position);
    const call = createCall({ ...settings, query: undefined, json }, method, path, url.href);
    visited.add(digestText(position ?? pager.start ?? ''));
    call.refine = (data, head) =>
      readPage(data, head, position, call.limits).catch((cause) => Promise.reject(blameSelector(cause)));
    return (await runCall(call)).data as Page<unknown>;
  };
}
