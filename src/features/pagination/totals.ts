import { membersOf } from '../../base/json.js';
import type { Member } from './members.js';

const TOTAL =
  /(^|^pagination_)total(_?(count|items|results|records|entries|elements|hits|docs))?$|^content_range$/;
/** A total in some APIs, and the size of this page in others. */
const COUNT = /^((item|result|record)s?_)?count$|^(num|nb)_(found|hits|results)$|^items$/;
/** A total of something, or an estimate. */
const ANY_TOTAL = /(^|_)total/;
const NOT_OF_ITEMS = /amount|price|cost|cents|tax|value|bytes|time|duration|page|limit/;
/** How many items come after this page. Any other word in the name may make it a quota. */
const REMAINING =
  /^((total|num|(item|result|record|row|element|page)s?|entries|count)_)*(remaining|left|more)(_((item|result|record|row|element|page)s?|entries|count))*$/;
const PAGE_TOTAL = /(total|num|nb)_?pages?$|^(last_page|page_count|pages)$/;

export interface Total {
  path: string;
  count: number;
}

/** What has been read from the first item on, including the current page. */
export interface Tally {
  items: number;
  pages: number;
  /** The lowest that any page stated. No more rows than these can have been there all along. */
  total?: Total | undefined;
}

/** The number of items that a page states for its whole list. */
export function findTotal(members: Member[]): Total | undefined {
  return findNumber(members, TOTAL) ?? findNumber(members, COUNT);
}

/** A total that may be of the list's items, whatever else its name says. */
export function findLikelyTotal(members: Member[]): Total | undefined {
  return findNumber(
    members.filter(({ name }) => !NOT_OF_ITEMS.test(name)),
    ANY_TOTAL,
  );
}

export function findPageTotal(members: Member[]): Total | undefined {
  return findNumber(members, PAGE_TOTAL);
}

export function findRemaining(members: Member[]): Total | undefined {
  return findNumber(members, REMAINING);
}

export function addPage(tally: Tally, size: number, total: Total | undefined): void {
  tally.items += size;
  // An empty last page is not one of the list's pages, unless the list is empty.
  if (size > 0 || tally.pages === 0) tally.pages++;
  // A total that drops to 0 more likely comes from a server that took the position for a filter.
  if (total && (!tally.total || (total.count > 0 && total.count < tally.total.count))) tally.total = total;
}

/**
 * Says which total is more than `slack` items above what was read. A total of uncertain meaning counts
 * only while the style may be the wrong one.
 */
export function findShortfall(
  members: Member[],
  tally: Tally,
  slack: number,
  styleInDoubt: boolean,
): string | undefined {
  const above = (total: Total | undefined, unit: 'items' | 'pages', allowed = 0) =>
    total && total.count > tally[unit] + allowed
      ? `${total.path} is above the ${tally[unit]} ${unit} seen`
      : undefined;
  const mayGuess = styleInDoubt && !findNumber(members, TOTAL);
  return (
    above(tally.total, 'items', slack) ??
    (mayGuess ? above(findLikelyTotal(members), 'items') : undefined) ??
    (styleInDoubt || !tally.total ? above(findPageTotal(members), 'pages') : undefined)
  );
}

export function findNumber(members: Member[], names: RegExp): Total | undefined {
  for (const { name, path, value, aboutList } of members) {
    if (!aboutList || !names.test(name)) continue;
    // Plain, as `{ value }`, or at the end of a Content-Range such as `items 0-99/5000`.
    const number = membersOf(value).value ?? value;
    const digits = typeof number !== 'object' && `${number}`.match(/^(?!bytes)(?:.*\/)?(\d+)$/)?.[1];
    if (digits) return { path, count: Number(digits) };
  }
  return undefined;
}
