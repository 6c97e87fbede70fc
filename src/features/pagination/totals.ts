import { membersOf } from '../../base/json.js';
import type { Member } from './members.js';

const TOTAL =
  /(^|^pagination_)total(_?(count|items|results|records|entries|elements|hits|docs))?$|^content_range$/;
/** A total in some APIs, and the size of this page in others. */
const COUNT = /^((item|result|record)s?_)?count$|^(num|nb)_(found|hits|results)$/;
/** A total of something, or an estimate. */
const ANY_TOTAL = /(^|_)total/;
const NOT_OF_ITEMS = /amount|price|cost|cents|tax|value|bytes|time|duration|page|limit/;
const PAGE_TOTAL = /(total|num|nb)_?pages?$|^(last_page|page_count|pages)$/;

export interface Total {
  path: string;
  count: number;
}

/** What a walk from the first item has seen, the page in hand included. */
export interface Tally {
  items: number;
  pages: number;
  /** The latest that any page gave. */
  total?: Total | undefined;
  /** How far the total has moved, up and down. So many rows may have come or gone behind the walk. */
  drift: number;
}

/** The number of items that a page gives for its whole list. */
export function findTotal(members: Member[]): Total | undefined {
  return findNumber(members, TOTAL) ?? findNumber(members, COUNT);
}

export function addPage(tally: Tally, size: number, total = tally.total): Tally {
  return {
    items: tally.items + size,
    // The empty page that ends a walk is not one of the list's, unless the list is empty.
    pages: tally.pages + (size > 0 || tally.pages === 0 ? 1 : 0),
    total,
    drift: tally.drift + (total && tally.total ? Math.abs(total.count - tally.total.count) : 0),
  };
}

/**
 * Says which total the walk fell short of, by more than `slack` items. Totals of uncertain meaning count
 * only while the style is in doubt.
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
  const others = members.filter(({ name }) => !NOT_OF_ITEMS.test(name));
  const mayGuess = styleInDoubt && !findNumber(members, TOTAL);
  return (
    above(tally.total, 'items', tally.drift + slack) ??
    (mayGuess ? above(findNumber(others, ANY_TOTAL), 'items') : undefined) ??
    (styleInDoubt || !tally.total ? above(findNumber(members, PAGE_TOTAL), 'pages') : undefined)
  );
}

function findNumber(members: Member[], names: RegExp): Total | undefined {
  for (const { name, path, value, aboutList } of members) {
    if (!aboutList || !names.test(name)) continue;
    // Plain, as `{ value }`, or at the end of a Content-Range such as `items 0-99/5000`.
    const number = membersOf(value).value ?? value;
    const digits = typeof number !== 'object' && `${number}`.match(/^(?!bytes)(?:.*\/)?(\d+)$/)?.[1];
    if (digits) return { path, count: Number(digits) };
  }
  return undefined;
}
