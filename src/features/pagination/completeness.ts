import { hash } from '../../base/hash.js';
import { checkIsNoFailure } from './items.js';
import { findLink } from './link-header.js';
import type { Member } from './members.js';
import { findIncomplete, findPointer, readFlag, saysNoMore } from './signs-of-more.js';
import { failPagination, type Pager, type ReceivedPage, type Step } from './style.js';
import { adviseForFlag, adviseForNumbers, adviseForPointer } from './suggest-style.js';
import { findNumber, findTotalOfAnyName, PAGE_TOTAL, REMAINING, type Total } from './totals.js';

/** A filtered scan may return many empty pages, but a feed of changes returns them for ever. */
const MAX_EMPTY_PAGES = 1000;
/** The share of a list that may be inserted and deleted behind a cursor while its total stays the same. */
const UNSEEN_CHANGE = 0.1;

export interface CheckedOptions {
  from: string | undefined;
  total: 'estimate' | undefined;
}

/** Follows one pass over a list, in any style. It throws if the pass would end early, or would never end. */
export class CompletenessCheck {
  readonly #options: CheckedOptions;
  readonly #pager: Pager;
  /** The search's JSON body, where its cursor would go too. */
  readonly #json: unknown;
  /** The pass began at the first item, so what it has read can be compared with a total. */
  readonly #isCounted: boolean;
  /** Hashes, since a cursor may have kilobytes and a list millions of items. */
  readonly #visited = new Set<number>();
  #items = 0;
  #pages = 0;
  #emptyPages = 0;
  /** The lowest that any page stated. No more rows than these can have been there all along. */
  #total: Total | undefined;
  #hasEarlierTotal = false;
  #incomplete: Member | undefined;
  #isTotalReached = false;

  constructor(options: CheckedOptions, pager: Pager, json: unknown) {
    this.#options = options;
    this.#pager = pager;
    this.#json = json;
    this.#isCounted = !options.from && !options.total && pager.totals !== 'ignored';
  }

  /** Takes in a page and what the style made of it. Returns the next position, or `null` at the end. */
  admit(page: ReceivedPage, members: Member[], total: Total | undefined, step: Step): string | null {
    const isEmpty = page.items.length === 0;
    this.#visited.add(hash(page.position ?? this.#pager.start ?? ''));
    this.#items += page.items.length;
    // An empty last page is not one of the list's pages, unless the list is empty.
    if (!isEmpty || this.#pages === 0) this.#pages++;
    this.#emptyPages = isEmpty ? this.#emptyPages + 1 : 0;
    this.#hasEarlierTotal = !!this.#total;
    // A total that drops to 0 more likely comes from a server that took the position for a filter.
    if (!this.#total || (total?.count && total.count < this.#total.count)) this.#total = total;
    this.#incomplete ??= findIncomplete(members);

    if ('next' in step) {
      if (this.#emptyPages >= MAX_EMPTY_PAGES)
        failPagination(
          `got ${MAX_EMPTY_PAGES} empty pages in a row. Set \`more\` in style, or narrow the query`,
        );
      this.#isTotalReached = !!step.isTotalReached;
      if (!this.#visited.has(hash(step.next))) return step.next;
      // A feed of changes ends by returning the cursor that it was sent.
      if (!isEmpty || !saysNoMore(members))
        failPagination(
          'got a cursor that it has seen before. Check that style has the right byCursor({ param, in })',
        );
    }
    if (isEmpty) checkIsNoFailure(page.data, members);
    const objection = this.#incomplete
      ? `${this.#incomplete.path} says incomplete. Narrow the query`
      : 'end' in step && this.#findObjection(page, members, step.end);
    return objection ? failPagination(`would end the list, but ${objection}`) : null;
  }

  /** Whether an error with this status is how the server rejects a page past the end of the list. */
  isPastEnd(status: number): boolean {
    const isShort = this.#isCounted && this.#items < (this.#total?.count ?? 0);
    const isWhole = this.#isTotalReached && !this.#options.total && !isShort && !this.#incomplete;
    return isWhole && [400, 404, 416].includes(status);
  }

  /** Why the list has more pages after all, and what to set. */
  #findObjection(page: ReceivedPage, members: Member[], end: End): string | undefined {
    const isFirst = page.position === undefined;
    // A server that takes an unknown parameter for a filter finds nothing for the second page.
    const isSecondEmpty = !this.#options.from && !isFirst && this.#pages === 1 && page.items.length === 0;
    // The page's flag is then about that empty list.
    const hasVanished = isSecondEmpty && page.total === 0;
    if (!hasVanished && (end === 'more-is-false' || end === 'past-the-end')) return undefined;

    const isMissing = end === 'member-missing';
    if (isMissing) {
      if (findLink(page.headers.get('link'), 'next', page.url))
        return 'it has a Link to a next page. Set style: byLink()';
      const pointer = findPointer(members, isFirst);
      if (pointer) return `${pointer.path} is set. ${adviseForPointer(pointer, members, this.#json)}`;
    }

    const numbered = adviseForNumbers(members);
    const setNumbered = numbered ?? 'Set style: byOffset() or byPage()';
    const flag = members.find(readFlag);
    if (flag) {
      const isMore = !/false|0/i.test(`${flag.value}`);
      const advice = isMore && !numbered ? adviseForFlag(flag, members, page.items, this.#json) : setNumbered;
      return `${flag.path} is ${isMore}. ${advice}`;
    }

    const styleInDoubt = isMissing && isFirst;
    const remaining = this.#options.total ? undefined : findNumber(members, REMAINING);
    // A single page that says explicitly that it is the last outranks a total.
    const mustReachTotal = (this.#isCounted || hasVanished) && (isMissing || !isFirst);
    const shortfall = remaining?.count
      ? `${remaining.path} is ${remaining.count}`
      : mustReachTotal && this.#findShortfall(page, members, styleInDoubt);
    if (shortfall) {
      const advice = styleInDoubt
        ? setNumbered
        : isSecondEmpty
          ? 'Check `param` in style'
          : 'Narrow the query';
      return `${shortfall}. ${advice}, or set total: 'estimate' if it is one`;
    }
    if (styleInDoubt && page.status === 206 && page.total === undefined)
      return `its status is 206. ${setNumbered}`;
    return this.#pager.readsMember && Array.isArray(page.data)
      ? 'its body is a bare array, which has no member for the style to read. Set style: byOffset(), byPage() or byLink(), or use get if the list has no pages'
      : undefined;
  }

  /** Says which total is above what was read. One of uncertain meaning counts only if the style may be wrong. */
  #findShortfall(page: ReceivedPage, members: Member[], styleInDoubt: boolean): string | undefined {
    const above = (total: Total | undefined, seen: number, unit: string, slack = 0) =>
      total && total.count > seen + slack ? `${total.path} is above the ${seen} ${unit} seen` : undefined;
    // A total from an earlier page may be out of date, and behind a cursor any total may hide changes.
    const isRough =
      this.#hasEarlierTotal && (this.#pager.totals === 'approximate' || page.total === undefined);
    return (
      above(this.#total, this.#items, 'items', isRough ? Math.ceil(this.#items * UNSEEN_CHANGE) : 0) ??
      (styleInDoubt ? above(findTotalOfAnyName(members), this.#items, 'items') : undefined) ??
      (styleInDoubt || !this.#total
        ? above(findNumber(members, PAGE_TOTAL), this.#pages, 'pages')
        : undefined)
    );
  }
}

type End = Extract<Step, { end: string }>['end'];
