import { findLink } from './link-header.js';
import type { Member } from './members.js';
import { findPointer, readFlag } from './signs-of-more.js';
import type { ReceivedPage } from './style.js';
import { styleForFlag, styleForNumbers, styleForPointer } from './suggest-style.js';
import { findShortfall, type Tally } from './totals.js';

/** A page on which a style has ended the walk. */
export interface Ending {
  page: ReceivedPage;
  members: Member[];
  /** The page lacks the member that the style reads. */
  memberMissing: boolean;
  /** Absent where the walk cannot be held to a total. */
  tally: Tally | undefined;
  /** How many items short of the total the walk may end. */
  slack: number;
  /** The search has a JSON body, where its cursor would go too. */
  inJson: boolean;
}

/** Why the list goes on after all, and what to set. `undefined` if this is its last page. */
export function findObjection({
  page,
  members,
  memberMissing,
  tally,
  slack,
  inJson,
}: Ending): string | undefined {
  const isFirst = page.position === undefined;
  const styleInDoubt = memberMissing && isFirst;
  const numbered = styleForNumbers(members);
  const setNumbered = `Set style: ${numbered ?? 'byOffset() or byPage()'}`;

  if (memberMissing) {
    if (findLink(page.headers.get('link'), 'next', page.url))
      return 'it has a Link to a next page. Set style: byLink()';
    const pointer = findPointer(members, isFirst);
    if (pointer) return `${pointer.path} is set. Set style: ${styleForPointer(pointer, inJson)}`;
  }

  const flag = members.find(readFlag);
  if (flag) {
    const isMore = !/false|0/i.test(`${flag.value}`);
    const list = members.find(({ value }) => value === page.items);
    const advice = isMore && !numbered ? `Set style: ${styleForFlag(flag, list)}` : setNumbered;
    return `${flag.path} is ${isMore}. ${advice}`;
  }

  // One page that says in so many words that it is the last is believed over a total.
  const shortfall =
    tally && (memberMissing || !isFirst) && findShortfall(members, tally, slack, styleInDoubt);
  if (shortfall)
    return `${shortfall}. ${styleInDoubt ? setNumbered : 'Narrow the query'}, or set total: 'estimate' if it is one`;
  return styleInDoubt && page.status === 206 && page.total === undefined
    ? `its status is 206. ${setNumbered}`
    : undefined;
}
