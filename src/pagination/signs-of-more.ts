import { isObject, membersOf } from '../json.js';
import { findNextLink } from './link-header.js';
import type { ReceivedPage } from './style.js';

const MORE_FLAG = /more|next|truncated/i;
const POINTER = /next|after|continuation/i;
const TOTAL = /^(total_?(count|items|size|results|entries|elements|records)?|(@odata\.)?count)$/i;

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
  const members = Object.entries(membersOf(data)).flatMap(([name, value]) => [
    { name, path: name, value },
    ...Object.entries(membersOf(value)).map(([inner, value]) => ({
      name: inner,
      path: `${name}.${inner}`,
      value,
    })),
  ]);
  if (unstated) {
    const pointer = members.find(({ name, value }) => POINTER.test(name) && isFilled(value));
    if (pointer) {
      const isLink = isObject(pointer.value) || /^(https?:|[/?])/.test(`${pointer.value}`);
      return `${pointer.path} is set. Set style: ${isLink ? 'byLink({ next })' : 'byCursor({ param, next })'}`;
    }
    if (findNextLink(head.header('link'))) return 'it has a Link to a next page. Set style: byLink()';
  }
  const flag = members.find(({ name, value }) => value === true && MORE_FLAG.test(name));
  if (flag) return `${flag.path} is true. Set style: byCursor({ param, next, more })`;
  const total =
    unstated &&
    members.find(({ name, value }) => TOTAL.test(name) && !isObject(value) && Number(value) > itemsSeen);
  return total
    ? `${total.path} is above the ${itemsSeen} items seen. Set style: byOffset() or byPage()`
    : undefined;
}

function isFilled(value: unknown): boolean {
  return !!value && value !== true && (typeof value !== 'object' || Object.values(value).some(Boolean));
}
