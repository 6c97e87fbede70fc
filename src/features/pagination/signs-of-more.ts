import { isObject, membersOf } from '../../base/json.js';
import { findLink } from './link-header.js';
import { isFilled, type ReceivedPage } from './style.js';

// Names are matched in snake case.
const MORE_FLAG = /^(has_?|is_?)?(more|(next(_?page)?|truncated)$)/;
const POINTER = /next|continuation|(^|_)after(_|$)/;
const PAGE_TOTAL = /^(total_?pages|last_page)$/;
const ITEM_TOTAL = /(^|_)total|^(_odata_)?count$/;
const OTHER_TOTAL = /amount|price|cost|cents|tax|value|bytes|time|duration|page/;

/** How far a walk has come, this page included. Absent if it did not begin at the first item. */
export interface Progress {
  items: number;
  pages: number;
}

interface Member {
  /** In snake case. */
  name: string;
  /** As a selector would spell it. */
  path: string;
  value: unknown;
}

/** A true has-more flag, with the style that would heed it. It counts under any style. */
export function findMoreFlag({ data }: ReceivedPage): string | undefined {
  // GraphQL keeps its flag deep down, as in `data.shop.orders.pageInfo.hasNextPage`.
  const flag = listMembers(data, 6).find(
    ({ name, value }) =>
      MORE_FLAG.test(name) && (value === true || (/^has/.test(name) && (value === 1 || value === 'true'))),
  );
  return flag && `${flag.path} is true. Set style: byCursor({ param, next, more })`;
}

/** Any sign of more, with the style that would go on, for a page that lacks the member that its style reads. */
export function findOtherStyle(page: ReceivedPage, progress: Progress | undefined): string | undefined {
  const { header } = page.head;
  const members = listMembers({ 'x-total-count': header('x-total-count'), ...membersOf(page.data) }, 2);
  const pointer = members.find(({ name, value }) => POINTER.test(name) && value !== true && isFilled(value));
  if (pointer) {
    const isLink = isObject(pointer.value) || /^(https?:|[/?])/.test(`${pointer.value}`);
    return `${pointer.path} is set. Set style: ${isLink ? 'byLink({ next })' : 'byCursor({ param, next })'}`;
  }
  if (findLink(header('link'), 'next')) return 'it has a Link to a next page. Set style: byLink()';
  return findMoreFlag(page) ?? (progress && findHigherTotal(members, progress));
}

function findHigherTotal(members: Member[], progress: Progress): string | undefined {
  for (const { name, path, value } of members) {
    const unit = PAGE_TOTAL.test(name)
      ? 'pages'
      : ITEM_TOTAL.test(name) && !OTHER_TOTAL.test(name) && 'items';
    if (unit && typeof value !== 'object' && /^\d+$/.test(`${value}`) && Number(value) > progress[unit]) {
      return `${path} is above the ${progress[unit]} ${unit} seen. Set style: byOffset() or byPage()`;
    }
  }
  return undefined;
}

/** Some APIs cap a query, and end its last page like any other. No style gets past that. */
export function findCap({ data }: ReceivedPage): string | undefined {
  const { request_status, incomplete_results, total_count } = membersOf(data);
  // Notion stops at 10,000 rows, and GitHub's search at 1,000.
  if (membersOf(request_status).type === 'incomplete') return 'request_status is incomplete';
  const isCappedSearch = incomplete_results !== undefined && Number(total_count) > 1000;
  return isCappedSearch ? 'total_count is above the 1,000 results that a search gives' : undefined;
}

/** The members of nested objects. Arrays are left out, since what items hold says nothing about the list. */
function listMembers(parent: unknown, depth: number, prefix = ''): Member[] {
  return Object.entries(depth > 0 ? membersOf(parent) : {}).flatMap(([name, value]) => [
    { name: name.replace(/\W|(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase(), path: prefix + name, value },
    ...listMembers(value, depth - 1, `${prefix}${name}.`),
  ]);
}
