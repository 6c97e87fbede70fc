import { findLink } from './link-header.js';
import type { Member } from './members.js';
import { findPointer, readFlag } from './signs-of-more.js';
import type { ReceivedPage } from './style.js';
import { adviseForFlag, adviseForNumbers, adviseForPointer } from './suggest-style.js';
import { findRemaining, findShortfall, type Tally } from './totals.js';

/** A page on which a style has ended the list. */
export interface LastPage {
  page: ReceivedPage;
  members: Member[];
  /** The page lacks the member that the style reads. */
  memberMissing: boolean;
  /** The style reads a member, and the body is an array. */
  isBareArray: boolean;
  /** The caller has said that the page's counts are not to be trusted. */
  isEstimate: boolean;
  /** Absent if the items read cannot be compared with a total. */
  tally: Tally | undefined;
  /** How many items short of the total the list may end. */
  slack: number;
  /** The search's JSON body, where its cursor would go too. */
  json: unknown;
}

/** Why the list has more pages after all, and what to set. `undefined` if it has none. */
export function findObjection(last: LastPage): string | undefined {
  const { page, members, memberMissing, tally, slack, json } = last;
  const isFirst = page.position === undefined;
  const styleInDoubt = memberMissing && isFirst;
  const numbered = adviseForNumbers(members);
  const setNumbered = numbered ?? 'Set style: byOffset() or byPage()';

  if (memberMissing) {
    if (findLink(page.headers.get('link'), 'next', page.url))
      return 'it has a Link to a next page. Set style: byLink()';
    const pointer = findPointer(members, isFirst);
    if (pointer) return `${pointer.path} is set. ${adviseForPointer(pointer, members, json)}`;
  }

  const flag = members.find(readFlag);
  if (flag) {
    const isMore = !/false|0/i.test(`${flag.value}`);
    const advice = isMore && !numbered ? adviseForFlag(flag, members, page.items, json) : setNumbered;
    return `${flag.path} is ${isMore}. ${advice}`;
  }

  const remaining = last.isEstimate ? undefined : findRemaining(members);
  // A single page that says explicitly that it is the last outranks a total.
  const shortfall = remaining?.count
    ? `${remaining.path} is ${remaining.count}`
    : tally && (memberMissing || !isFirst) && findShortfall(members, tally, slack, styleInDoubt);
  if (shortfall) {
    // A server that takes an unknown parameter for a filter finds nothing for the second page.
    const isSecondEmpty = tally?.pages === 1 && page.items.length === 0;
    const advice = styleInDoubt ? setNumbered : isSecondEmpty ? 'Check `param` in style' : 'Narrow the query';
    return `${shortfall}. ${advice}, or set total: 'estimate' if it is one`;
  }
  if (styleInDoubt && page.status === 206 && page.total === undefined)
    return `its status is 206. ${setNumbered}`;
  return last.isBareArray
    ? 'its body is a bare array, which has no member for the style to read. Set style: byOffset(), byPage() or byLink(), or use get if the list has no pages'
    : undefined;
}
