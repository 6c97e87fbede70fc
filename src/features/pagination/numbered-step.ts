import { checkIsNoFailure } from './items.js';
import type { Member } from './members.js';
import type { Repeat } from './repeats.js';
import { hasBlankNext, readFlag, saysNoMore } from './signs-of-more.js';
import { failPagination, type ReceivedPage, type Selector, type Step } from './style.js';
import { findLikelyTotal, findNumber, findPageTotal } from './totals.js';

// The next step when paging by offset or page number. A short page never ends a list, since servers clamp sizes.

/** The options of `byOffset` or `byPage`. */
export interface Numbering {
  param: string;
  first: number;
  unit: 'items' | 'pages';
  more: Selector | undefined;
  step?: number | undefined;
}

/** A page, with what is known of its place in the list. */
export interface NumberedPage extends ReceivedPage {
  position: string;
  members: Member[];
  /** Its position, counted from 0. */
  index: number;
  /** Also 0 if `byPage` has resumed here, and does not know the size of a page yet. */
  itemsBefore: number;
  /** The list's total before this page was read, and after. 0 where none is known. */
  earlierTotal: number;
  knownTotal: number;
  /** What `more` says. */
  goesOn: boolean | undefined;
  /** `more` has been found on some page. */
  hadMore: boolean;
  repeat: Repeat | undefined;
  /** The page before it was asked for with no page number. */
  followsUnnumbered: boolean;
}

const PAGE_SIZE = /^(limit|max_results|page_size|per_page)$/;
const OR_ESTIMATE = "or set total: 'estimate' if it is one";

export function stepFrom(numbering: Numbering, page: NumberedPage): Step {
  const { unit, more, step } = numbering;
  const { items, goesOn } = page;
  if (items.length === 0) checkIsNoFailure(page.data, page.members);
  if (step) checkStep(step, page);
  checkTotalHolds(numbering, page);

  // Past the end, some servers return their last page again, or start over.
  if (page.repeat && isWhole(numbering, page, page.itemsBefore, page.index)) return { end: 'past-the-end' };
  checkIsNew(numbering, page);

  if (goesOn === false) return { end: 'more-is-false' };
  // Some APIs leave a false flag out. A flag that no page has had may be misspelt, and is ignored.
  const isLeftOut = more !== undefined && (page.hadMore || Array.isArray(page.data));
  if (!goesOn && (isLeftOut || isLast(numbering, page))) {
    if (step && page.index + step < page.knownTotal)
      failPagination(
        `got a last page, but the total is ${page.knownTotal}. Narrow the query, ${OR_ESTIMATE}`,
      );
    return { end: 'no-next' };
  }

  const distance = unit === 'pages' ? 1 : (step ?? items.length);
  if (distance === 0)
    failPagination('has more pages, but no items to advance the offset by. Set `step` in style');
  const itemsRead = page.itemsBefore + (step ?? items.length);
  const isTotalReached =
    isWhole(numbering, page, itemsRead, page.index + 1) || findLikelyTotal(page.members)?.count === itemsRead;
  return { next: `${Number(page.position) + distance}`, isTotalReached };
}

/** A step that is not the size of the server's slices would skip rows, or repeat them. */
function checkStep(step: number, { members, items }: NumberedPage): void {
  const size = Math.max(findNumber(members, PAGE_SIZE)?.count || step, items.length);
  if (size !== step)
    failPagination(`got a page whose size is ${size}, but \`step\` is ${step}. Make them the same`);
}

function checkTotalHolds({ param }: Numbering, page: NumberedPage): void {
  const { earlierTotal, itemsBefore, data } = page;
  const total = page.items.length === 0 ? (page.total ?? page.knownTotal) : page.knownTotal;
  if (total >= earlierTotal || itemsBefore >= earlierTotal) return;
  const cause =
    total === 0
      ? `the server may take "${param}" for a filter. Check \`param\` in style`
      : `a row may have been skipped. Read the list again, ${OR_ESTIMATE}`;
  failPagination(`got a total that fell from ${earlierTotal} to ${total}, so ${cause}`, data);
}

function checkIsNew({ param, first }: Numbering, { repeat, followsUnnumbered }: NumberedPage): void {
  if (repeat === 'same')
    failPagination(
      `got the same page twice, so the server may ignore "${param}". Check \`param\` in style, or set \`more\``,
    );
  if (repeat === 'part' && followsUnnumbered)
    failPagination(
      `got part of the first page again, so the server may page only when asked. Set query: { '${param}': ${first} }`,
    );
}

/** Whether so many items, or so many pages, are all that the list is said to have. */
function isWhole(
  { unit }: Numbering,
  { members, knownTotal }: NumberedPage,
  items: number,
  pages: number,
): boolean {
  const pageTotal = unit === 'pages' ? findPageTotal(members) : undefined;
  return (knownTotal > 0 && items >= knownTotal) || (!!pageTotal && pages >= pageTotal.count);
}

/** For a style with no `more`. */
function isLast(numbering: Numbering, page: NumberedPage): boolean {
  const { members, items, index, itemsBefore, knownTotal } = page;
  if (saysNoMore(members)) return true;
  if (numbering.step) return isLastSlice(numbering.step, page);
  // A total may be stale, and a cursor may be blank because it is not in use. Together they are proof.
  if (items.length > 0)
    return hasBlankNext(members) && isWhole(numbering, page, itemsBefore + items.length, index + 1);

  const isCounted = itemsBefore > 0 || index === 0;
  if (isCounted && itemsBefore < knownTotal) {
    const shortfall = `a total that is ${knownTotal}, but the page at ${numbering.param}=${page.position} is empty`;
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
