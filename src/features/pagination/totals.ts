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
export const REMAINING =
  /^((total|num|(item|result|record|row|element|page)s?|entries|count)_)*(remaining|left|more)(_((item|result|record|row|element|page)s?|entries|count))*$/;
export const PAGE_TOTAL = /(total|num|nb)_?pages?$|^(last_page|page_count|pages)$/;

export interface Total {
  path: string;
  count: number;
}

/** The number of items that a page states for its whole list. */
export function findTotal(members: Member[]): Total | undefined {
  return findNumber(members, TOTAL) ?? findNumber(members, COUNT);
}

/** The total under a usual name, or else one that may be of the list's items, whatever else its name says. */
export function findTotalOfAnyName(members: Member[]): Total | undefined {
  const candidates = members.filter(({ name }) => !NOT_OF_ITEMS.test(name));
  return findNumber(members, TOTAL) ?? findNumber(candidates, ANY_TOTAL);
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
