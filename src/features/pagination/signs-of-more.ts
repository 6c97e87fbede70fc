import type { Member } from './members.js';
import { isFilled } from './style.js';

// How a page shows that its list has more pages. Each rule matches the words of a member's name, at any depth.

const MORE = /^(has_?|is_?)?(more|(next(_?page)?|truncated)$)|_has_(more|next)/;
const LAST = /^(is_?)?(last(_?page)?|final|end(_of_\w+)?|done|finished|(list_)?complete|no_more)$/;

/** "next" alone, or with a word for a place in a list. `next_billing_date` has none. */
const NEXT =
  /^_?next$|^(?=.*(^|_)next(?!js))(?=.*(pag[ei]|cursor|token|ur[il]|link|href|marker|offset|key|id$|start|since|index|position|batch|range|result|record|iterator))/;
/** Names that some APIs use for the next page's cursor, and others for this page's own. */
const CURSOR =
  /continu(e$|ation)|^last_(evaluated|key)|^(\w+_)?(cursor|bookmark|marker)$|^(search_)?after(_|$)|^offset$|^_?(pag(e|in\w+)|scroll|skip)_?(token|key|id|state)$/;
/** These lead back, or to changes that are yet to come. */
const ELSEWHERE = /prev|before|first|current|^start|sync|delta|poll/;

/** What a flag says: `true` for more, `false` for no more. A false "last" is a true "more". */
export function readFlag({ name, value, aboutList }: Member): boolean | undefined {
  // Under a name such as `next` or `last_page`, 1 is a page's number.
  const text = typeof value === 'object' ? '' : `${value}`.toLowerCase();
  const isNumeric = /^(has|is)/.test(name);
  const isTrue = text === 'true' || (isNumeric && text === '1');
  if (!isTrue && text !== 'false' && !(isNumeric && text === '0')) return undefined;
  if (MORE.test(name) && !ELSEWHERE.test(name)) return isTrue || aboutList ? isTrue : undefined;
  return aboutList && LAST.test(name) ? !isTrue : undefined;
}

export function saysNoMore(members: Member[]): boolean {
  // A list that is not truncated, or a job that is done, may still have a next page.
  return members.some((member) => readFlag(member) === false && /more|next|last|end/.test(member.name));
}

/** The page has a member for the next page's cursor or link, and every such member is blank. */
export function hasBlankNext(members: Member[]): boolean {
  const named = members.filter(({ name, aboutList }) => aboutList && NEXT.test(name));
  return named.length > 0 && !named.some(({ value }) => isFilled(value));
}

/**
 * A cursor or link for the next page. Many APIs leave one on their last page, so a flag overrules it.
 * A name without "next" counts only on a first page that has no such name.
 */
export function findPointer(members: Member[], isFirst: boolean): Member | undefined {
  if (saysNoMore(members)) return undefined;
  const candidates = members.filter(({ name }) => !ELSEWHERE.test(name));
  const named = candidates.filter(
    ({ name, path, aboutList }) => NEXT.test(name) && (aboutList || path.split('.').length < 3),
  );
  const unnamed = candidates.filter(({ name, aboutList }) => aboutList && CURSOR.test(name));
  const isSet = ({ name, value }: Member) =>
    // 0 and -1 stand for "none", and an offset that is a number is this page's own.
    isFilled(value) &&
    (typeof value === 'object' || !(name === 'offset' ? /^\d+$/ : /^(0|-1|true)$/).test(`${value}`));
  const hasNext = named.some(({ value }) => typeof value !== 'boolean');
  return (hasNext ? named : isFirst ? unnamed : []).find(isSet);
}

/** A server that gives up on a query may say so on any page, and still end the list like any other. */
export function findIncomplete(members: Member[]): Member | undefined {
  return members.find(
    ({ name, value, aboutList }) =>
      aboutList && (value === 'incomplete' || (value === true && /^(is_)?incomplete/.test(name))),
  );
}
