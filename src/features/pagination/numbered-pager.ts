import * as is from '../../base/checks.js';
import { bigIntAsString } from '../../base/json.js';
import { checkIsNoFailure } from './items.js';
import { listMembers, type Member } from './members.js';
import { hasBlankNext, readFlag, saysNoMore } from './signs-of-more.js';
import {
  failPagination,
  type Pager,
  type ReceivedPage,
  readMore,
  type Search,
  type Selector,
  type Step,
  withParam,
} from './style.js';
import { findNumber, findTotalOfAnyName, PAGE_TOTAL } from './totals.js';

/** The options of `byOffset` or `byPage`. */
interface Numbering {
  param: string;
  first: number;
  unit: 'items' | 'pages';
  more: Selector | undefined;
  step?: number | undefined;
}

/** A page, with what is known of its place in the list. */
interface NumberedPage extends ReceivedPage, Numbering {
  members: Member[];
  /** Its position, counted from 0. */
  index: number;
  /** Also 0 if `byPage` has resumed here, and does not know the size of a page yet. */
  itemsBefore: number;
  /** The last total that any page stated, or 0. */
  knownTotal: number;
}

const PAGE_SIZE = /^(limit|max_results|page_size|per_page)$/;
const OR_ESTIMATE = "or set total: 'estimate' if it is one";

/** Pages by offset or page number. A short page never ends a list, since servers clamp sizes. */
export function numberedPager(numbering: Numbering, search: Search): Pager {
  const { param, first, unit, more, step } = numbering;
  const given = search.url.searchParams.get(param);
  const start = given ?? `${first}`;
  // A server may take a wrong `param` for a filter, and find nothing. So the first request leaves it out.
  const omitsFirst = given === null && first <= 1;
  /** The items of the first and of the previous page that had any, as JSON. */
  let firstTexts: string[] | undefined;
  let previousTexts: string[] = [];
  let knownTotal = 0;
  let pageSize = 0;
  let hadMore = false;

  return {
    totals: step || Number(start) > first ? 'ignored' : 'exact',
    readsMember: typeof more === 'string',
    seek(position) {
      if (position === undefined && omitsFirst) return search;
      if (!/^\d+$/.test(position ?? start))
        is.refuse(`${position ? 'from' : `query.${param}`} must be a whole number.`);
      return withParam(search, param, position ?? start);
    },
    step(received) {
      const { position = start, items, total = 0 } = received;
      const earlierTotal = knownTotal;
      // A number that is no larger than the page may be the page's own count.
      if (total > items.length) knownTotal = total;
      pageSize = Math.max(pageSize, items.length);
      const members = listMembers(received);
      const index = Number(position) - first;
      const itemsBefore = index * (unit === 'items' ? 1 : pageSize);
      const page = { ...received, ...numbering, position, members, index, itemsBefore, knownTotal };
      if (items.length === 0) checkIsNoFailure(page.data, members);
      if (step) checkStep(step, page);
      checkTotalHolds(earlierTotal, page);

      const texts = items.map((item) => JSON.stringify(item, bigIntAsString));
      const known = new Set(previousTexts.concat(firstTexts ?? []));
      if (texts.some((text) => known.has(text))) {
        // Past the end, some servers return their last page again, or start over.
        if (isWhole(page, itemsBefore, index)) return { end: 'past-the-end' };
        checkIsNew(texts, previousTexts, page, omitsFirst);
      }
      if (texts.length > 0) [firstTexts, previousTexts] = [firstTexts ?? texts, texts];

      const goesOn = more ? readMore(more, page) : undefined;
      if (goesOn === false) return { end: 'more-is-false' };
      hadMore ||= !!goesOn;
      // Some APIs leave a false flag out. A flag that no page has had may be misspelt, and is ignored.
      const isLeftOut = more && (hadMore || Array.isArray(page.data));
      if (goesOn || !(isLeftOut || isLast(page))) return stepAfter(page);
      if (step && index + step < knownTotal)
        failPagination(`got a last page, but the total is ${knownTotal}. Narrow the query, ${OR_ESTIMATE}`);
      return { end: 'no-next' };
    },
  };
}

function stepAfter(page: NumberedPage): Step {
  const { unit, position, items, members, index, itemsBefore, step = items.length } = page;
  const distance = unit === 'pages' ? 1 : step;
  if (distance === 0)
    failPagination('has more pages, but no items to advance the offset by. Set `step` in style');
  const itemsRead = itemsBefore + step;
  // Elasticsearch stops counting just where it starts to reject pages, and marks its total as "at least".
  const isExact = !members.some(({ name, value }) => name === 'relation' && value === 'gte');
  const isReached = isWhole(page, itemsRead, index + 1) || findTotalOfAnyName(members)?.count === itemsRead;
  return { next: `${Number(position) + distance}`, isTotalReached: isExact && isReached };
}

/** A step that is not the size of the server's slices would skip rows, or repeat them. */
function checkStep(step: number, { members, items }: NumberedPage): void {
  const size = Math.max(findNumber(members, PAGE_SIZE)?.count || step, items.length);
  if (size !== step)
    failPagination(`got a page whose size is ${size}, but \`step\` is ${step}. Make them the same`);
}

function checkTotalHolds(earlierTotal: number, page: NumberedPage): void {
  const total = page.items.length === 0 ? (page.total ?? page.knownTotal) : page.knownTotal;
  if (total >= earlierTotal || page.itemsBefore >= earlierTotal) return;
  const cause =
    total === 0
      ? `the server may take "${page.param}" for a filter. Check \`param\` in style`
      : `a row may have been skipped. Read the list again, ${OR_ESTIMATE}`;
  failPagination(`got a total that fell from ${earlierTotal} to ${total}, so ${cause}`, page.data);
}

/** An insert makes two pages overlap. But a page that lies wholly within the one before it was not asked for. */
function checkIsNew(texts: string[], before: string[], page: NumberedPage, omitsFirst: boolean): void {
  const { param, first, unit, index } = page;
  // JSON has no line breaks of its own.
  if (!`\n${before.join('\n')}\n`.includes(`\n${texts.join('\n')}\n`)) return;
  if (texts.length === before.length)
    failPagination(
      `got the same page twice, so the server may ignore "${param}". Check \`param\` in style, or set \`more\``,
    );
  if (omitsFirst && unit === 'pages' && index === 1)
    failPagination(
      `got part of the first page again, so the server may page only when asked. Set query: { '${param}': ${first} }`,
    );
}

/** Whether so many items, or so many pages, are all that the list is said to have. */
function isWhole({ unit, members, knownTotal }: NumberedPage, items: number, pages: number): boolean {
  const pageTotal = unit === 'pages' ? findNumber(members, PAGE_TOTAL) : undefined;
  return (knownTotal > 0 && items >= knownTotal) || (!!pageTotal && pages >= pageTotal.count);
}

/** For a style with no `more`. */
function isLast(page: NumberedPage): boolean {
  const { step, members, items, index, itemsBefore, knownTotal } = page;
  if (saysNoMore(members)) return true;
  if (step) return isLastSlice(step, page);
  // A total may be stale, and a cursor may be blank because it is not in use. Together they are proof.
  if (items.length > 0) return hasBlankNext(members) && isWhole(page, itemsBefore + items.length, index + 1);

  const isCounted = itemsBefore > 0 || index === 0;
  if (isCounted && itemsBefore < knownTotal) {
    const shortfall = `a total that is ${knownTotal}, but the page at ${page.param}=${page.position} is empty`;
    failPagination(`got ${shortfall}. Check \`param\` in style, ${OR_ESTIMATE}`, page.data);
  }
  return true;
}

/** A slice may be empty because its rows were all filtered out. */
function isLastSlice(step: number, { members, items, index, total, knownTotal }: NumberedPage): boolean {
  if (members.some(readFlag)) return false;
  if (knownTotal > 0) return index + step >= knownTotal;
  if (items.length > 0) return false;
  // A `count` of 0 may be this slice's own.
  if (index === 0 && total === 0 && findNumber(members, /total/)) return true;
  return failPagination(
    'got an empty page and no total, so it cannot tell whether there is more. Set `more` in style',
  );
}
