import { hash } from '../../base/hash.js';
import type { Limits } from '../../base/limits.js';
import { validate } from '../../core/attempt/validate.js';
import { fillPath } from '../../http/request/params.js';
import { buildUrl } from '../../http/request/url.js';
import type { ClientSettings } from '../options.js';
import { fetchPage } from './fetch-page.js';
import { checkIsNoFailure, createItemFinder } from './items.js';
import { findObjection } from './last-page.js';
import { listMembers, type Member } from './members.js';
import { findIncomplete, saysNoMore } from './signs-of-more.js';
import { failPagination, type PageStyle, type ReceivedPage, type Selector, type Step } from './style.js';
import { addPage, findTotal, type Tally } from './totals.js';

/** A filtered scan may return many empty pages, but a feed of changes returns them for ever. */
const MAX_EMPTY_PAGES = 1000;
/** The share of a list that may be inserted and deleted behind a cursor while its total stays the same. */
const UNSEEN_CHANGE = 0.1;
/** How servers reject a page past the end of a list. */
const PAST_END_STATUSES = [400, 404, 416];

export interface Page<Item, Data = unknown> {
  items: Item[];
  /** Pass it as `from` to resume after this page. `null` on the last page. */
  next: string | null;
  /** The whole body. */
  data: Data;
  headers: Headers;
}

export interface PaginationPlan {
  settings: ClientSettings;
  method: string;
  path: string | URL;
  style: PageStyle;
  items: Selector | undefined;
  from: string | undefined;
  total: 'estimate' | undefined;
}

type PageResponse = Omit<ReceivedPage, 'items' | 'total'>;

/** Begins one pass over a list. Each page is an ordinary call, which fails if the list would be incomplete. */
export function createPageLoader(plan: PaginationPlan): (position?: string) => Promise<Page<unknown>> {
  const { settings, path } = plan;
  const { schema } = settings;
  const url = buildUrl(fillPath(`${path}`, settings.params), settings);
  const pager = plan.style({ url, json: settings.json });
  // Hashes, since a cursor may have kilobytes and a list millions of items.
  const visited = new Set<number>();
  const findItems = createItemFinder(plan.items);
  const isCounted = plan.from === undefined && !plan.total && pager.totals !== 'ignored';
  const tally: Tally = { items: 0, pages: 0 };
  let emptyPages = 0;
  let mayBePastEnd = false;
  let incomplete: Member | undefined;

  function findNext(step: Step, page: ReceivedPage, members: Member[], before: Tally): string | null {
    const isEmpty = page.items.length === 0;
    incomplete ??= findIncomplete(members);
    if ('next' in step) {
      if (emptyPages >= MAX_EMPTY_PAGES)
        failPagination(
          `got ${MAX_EMPTY_PAGES} empty pages in a row. Set \`more\` in style, or narrow the query`,
        );
      if (!visited.has(hash(step.next))) return step.next;
      // A feed of changes ends by returning the cursor that it was sent.
      if (!isEmpty || !saysNoMore(members))
        failPagination(
          'got a cursor that it has seen before. Check that style has the right byCursor({ param, in })',
        );
    }
    if (isEmpty) checkIsNoFailure(page.data, members);
    if (incomplete)
      failPagination(`would end the list, but ${incomplete.path} says incomplete. Narrow the query`);
    if ('next' in step) return null;
    // A server that takes the cursor for a filter finds nothing for page two. Its flag is about that empty list.
    const hasVanished = plan.from === undefined && before.pages === 1 && isEmpty && page.total === 0;
    if (!hasVanished && (step.end === 'more-is-false' || step.end === 'past-the-end')) return null;

    // A total from an earlier page may be out of date, and behind a cursor any total may hide changes.
    const isRough = before.total && (pager.totals === 'approximate' || page.total === undefined);
    const objection = findObjection({
      page,
      members,
      memberMissing: step.end === 'member-missing',
      isBareArray: !!pager.readsMember && Array.isArray(page.data),
      isEstimate: !!plan.total,
      tally: isCounted || hasVanished ? tally : undefined,
      slack: isRough ? Math.ceil(tally.items * UNSEEN_CHANGE) : 0,
      json: settings.json,
    });
    return objection ? failPagination(`would end the list, but ${objection}`) : null;
  }

  async function readPage(response: PageResponse, limits: Limits): Promise<Page<unknown>> {
    const { data, status, headers } = response;
    const found = status === 204 ? [] : findItems(response);
    const members = listMembers({ ...response, items: found });
    const total = plan.total ? undefined : findTotal(members);
    const before = { ...tally };
    addPage(tally, found.length, total);
    emptyPages = found.length > 0 ? 0 : emptyPages + 1;
    const page = { ...response, items: found, total: total?.count };
    const step = pager.step(page);
    const next = findNext(step, page, members, before);
    const isShort = isCounted && tally.items < (tally.total?.count ?? 0);
    mayBePastEnd = 'next' in step && !!step.isTotalReached && !plan.total && !isShort && !incomplete;
    const fresh = 'end' in step && step.end === 'past-the-end' ? [] : found;
    const items = schema ? await Promise.all(fresh.map((item) => validate(schema, item, limits))) : fresh;
    return { items, next, data, headers };
  }

  return async (position) => {
    const search = pager.seek(position);
    visited.add(hash(position ?? pager.start ?? ''));
    // A plugin's result may lack headers and a URL.
    return fetchPage(
      plan,
      search,
      ({ data, status, headers = new Headers(), url = search.url.href }, limits) =>
        readPage({ data, status, headers, url, position }, limits),
    ).catch((error) => {
      if (!mayBePastEnd || !PAST_END_STATUSES.includes(error.status)) throw error;
      return { items: [], next: null, data: undefined, headers: error.headers };
    });
  };
}
