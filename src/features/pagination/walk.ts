import { ProblemError } from '../../base/errors.js';
import { hash } from '../../base/hash.js';
import { fillPath } from '../../http/request/params.js';
import { buildUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import type { ClientSettings } from '../options.js';
import { findObjection } from './ending.js';
import { type CheckItems, fetchPage } from './fetch-page.js';
import { checkIsNoFailure, createItemFinder } from './items.js';
import { listMembers, type Member } from './members.js';
import { findIncomplete, saysNoMore } from './signs-of-more.js';
import { failWalk, type PageStyle, type ReceivedPage, type Selector, type Step } from './style.js';
import { addPage, findTotal, type Tally } from './totals.js';

/** A filtered scan may give many empty pages, but a server that polls gives them for ever. */
const MAX_EMPTY_PAGES = 1000;
/** The share of a list that may come and go behind a cursor while its total shows no change. */
const UNSEEN_CHANGE = 0.1;
/** How servers reject a page past the end of a list. */
const PAST_END_STATUSES = [400, 404, 416];

export interface Page<Item, Data = unknown> {
  items: Item[];
  /** Pass it as `from` to go on after this page. `null` on the last page. */
  next: string | null;
  /** The whole body. */
  data: Data;
  headers: Headers;
}

export interface WalkPlan {
  settings: ClientSettings;
  method: string;
  path: string | URL;
  style: PageStyle;
  items: Selector | undefined;
  from: string | undefined;
  total: 'estimate' | undefined;
}

export type LoadPage = (position: string | undefined) => Promise<Page<unknown>>;

/** Begins one pass over a list. Each page is an ordinary call, which fails if the walk cannot go on. */
export function startWalk(plan: WalkPlan): LoadPage {
  const { settings, path } = plan;
  const url = buildUrl(fillPath(`${path}`, settings.params), settings);
  const pager = plan.style({ url, json: settings.json });
  // Hashes, since a cursor may run to kilobytes and a walk to millions of items.
  const visited = new Set<number>();
  const findItems = createItemFinder(plan.items);
  const isCounted = plan.from === undefined && !plan.total && pager.totals !== 'ignored';
  let tally: Tally = { items: 0, pages: 0 };
  let emptyPages = 0;
  let mayBePastEnd = false;
  let incomplete: Member | undefined;

  function findNext(step: Step, page: ReceivedPage, members: Member[], reached: Tally): string | null {
    const isEmpty = page.items.length === 0;
    incomplete ??= findIncomplete(members);
    if ('next' in step) {
      if (isEmpty && emptyPages + 1 >= MAX_EMPTY_PAGES)
        failWalk(`got ${MAX_EMPTY_PAGES} empty pages in a row. Set \`more\` in style, or narrow the query`);
      if (!visited.has(hash(step.next))) return step.next;
      // A feed of changes ends by giving back the cursor that it was sent.
      if (!isEmpty || !saysNoMore(members))
        failWalk(
          'got a cursor that it has seen before. Check that style has the right byCursor({ param, in })',
        );
    }
    if (isEmpty) checkIsNoFailure(page.data, members);
    if (incomplete) failWalk(`would end the walk, but ${incomplete.path} says incomplete. Narrow the query`);
    if ('next' in step) return null;
    // So answers a server that takes the cursor for a filter. Its flag is then about another list.
    const hasVanished = plan.from === undefined && tally.pages === 1 && isEmpty && page.total === 0;
    if (!hasVanished && (step.end === 'more-is-false' || step.end === 'past-the-end')) return null;

    // A total from an earlier page may be out of date, and behind a cursor any total may hide changes.
    const isRough = tally.total && (pager.totals === 'approximate' || page.total === undefined);
    const objection = findObjection({
      page,
      members,
      memberMissing: step.end === 'member-missing',
      isBareArray: !!pager.readsMember && Array.isArray(page.data),
      isEstimate: !!plan.total,
      tally: isCounted || hasVanished ? reached : undefined,
      slack: isRough ? Math.ceil(reached.items * UNSEEN_CHANGE) : 0,
      json: settings.json,
    });
    return objection ? failWalk(`would end the walk, but ${objection}`) : null;
  }

  async function readPage(
    data: unknown,
    { status, headers, url }: ResponseHead,
    position: string | undefined,
    checkItems: CheckItems,
  ): Promise<Page<unknown>> {
    const found = status === 204 ? [] : findItems({ data, headers, position });
    const received = { data, items: found, status, headers, url, position };
    const members = listMembers(received);
    const total = plan.total ? undefined : findTotal(members);
    const reached = addPage(tally, found.length, total);
    const page = { ...received, total: total?.count };
    const step = pager.step(page);
    const next = findNext(step, page, members, reached);
    const items = 'end' in step && step.end === 'past-the-end' ? [] : await checkItems(found);
    // Last, so that a page which fails here is not counted twice if it is retried.
    tally = reached;
    const isShort = isCounted && tally.items < (tally.total?.count ?? 0);
    mayBePastEnd = 'next' in step && !!step.isTotalReached && !plan.total && !isShort && !incomplete;
    emptyPages = found.length > 0 ? 0 : emptyPages + 1;
    return { items, next, data, headers };
  }

  return async (position) => {
    const search = pager.seek(position);
    visited.add(hash(position ?? pager.start ?? ''));
    try {
      return await fetchPage(plan, search, (data, head, checkItems) =>
        readPage(data, head, position, checkItems),
      );
    } catch (error) {
      if (!mayBePastEnd || !(error instanceof ProblemError) || !PAST_END_STATUSES.includes(error.status))
        throw error;
      return { items: [], next: null, data: undefined, headers: error.headers };
    }
  };
}
