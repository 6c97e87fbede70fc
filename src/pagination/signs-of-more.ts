import { isObject, membersOf } from '../json.js';
import { findLink } from './link-header.js';
import { isFilled, type ReceivedPage } from './style.js';

const MORE_FLAG = /more|next|truncated/i;
const POINTER = /next|after|continuation/i;
const TOTAL = /^(total_?(count|items|size|results|entries|elements|records)?|(@odata\.|x-total-)?count)$/i;

interface Member {
  name: string;
  /** As a selector would spell it. */
  path: string;
  value: unknown;
}

/**
 * Looks for a sign that a walk is about to end early, and says which style would go on. A true flag
 * always counts. The other signs count only if `unstated`: the style found nothing where it looked.
 * `itemsSeen` is `Infinity` for a walk that did not begin at the first item.
 */
export function findSignOfMore(
  { data, head }: ReceivedPage,
  unstated: boolean,
  itemsSeen: number,
): string | undefined {
  const near = unstated
    ? listMembers({ 'x-total-count': head.header('x-total-count'), ...membersOf(data) }, 2)
    : [];
  const pointer = near.find(({ name, value }) => POINTER.test(name) && value !== true && isFilled(value));
  if (pointer) {
    const isLink = isObject(pointer.value) || /^(https?:|[/?])/.test(`${pointer.value}`);
    return `${pointer.path} is set. Set style: ${isLink ? 'byLink({ next })' : 'byCursor({ param, next })'}`;
  }
  if (unstated && findLink(head.header('link'), 'next'))
    return 'it has a Link to a next page. Set style: byLink()';

  // GraphQL keeps its flag deep down, as in `data.shop.orders.pageInfo.hasNextPage`.
  const flag = listMembers(data, 6).find(({ name, value }) => value === true && MORE_FLAG.test(name));
  if (flag) return `${flag.path} is true. Set style: byCursor({ param, next, more })`;
  const total = near.find(
    ({ name, value }) => TOTAL.test(name) && !isObject(value) && Number(value) > itemsSeen,
  );
  return (
    total &&
    `${total.path} is above the ${itemsSeen} items seen. Set style: byOffset() or byPage(), or narrow a capped query`
  );
}

/** The members of nested objects. Arrays are left out, since what items hold says nothing about the list. */
function listMembers(parent: unknown, depth: number, prefix = ''): Member[] {
  return Object.entries(depth > 0 ? membersOf(parent) : {}).flatMap(([name, value]) => [
    { name, path: prefix + name, value },
    ...listMembers(value, depth - 1, `${prefix}${name}.`),
  ]);
}
