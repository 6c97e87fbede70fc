import * as is from '../../base/checks.js';
import { listMembers } from './members.js';
import { type Numbering, stepFrom } from './numbered-step.js';
import { createRepeatFinder } from './repeats.js';
import { type PageStyle, readMore, type Selector, withParam } from './style.js';

export interface OffsetOptions {
  /** @default 'offset' */
  param?: string | undefined;
  /** Where the page says whether there is more. If set, it alone decides whether to continue. */
  more?: Selector | undefined;
  /**
   * How far each page advances, for an API that filters after it slices. Pass the page size. An empty page
   * then proves nothing, so the list ends by `more` or a total.
   * @default the number of items received
   */
  step?: number | undefined;
}

export interface PageNumberOptions {
  /** @default 'page' */
  param?: string | undefined;
  /** The number of the first page. @default 1 */
  first?: number | undefined;
  /** Where the page says whether there is more. If set, it alone decides whether to continue. */
  more?: Selector | undefined;
}

/**
 * Pages by offset. An insert or delete shifts every later item, so pagination fails if the total falls.
 * @throws TypeError that names a bad option.
 */
export function byOffset(options: OffsetOptions = {}): PageStyle {
  const rules = { param: is.text, more: is.member, step: is.countAbove0 };
  const { param = 'offset', more, step } = is.checkAll('byOffset: ', options, rules);
  return byNumber({ param, first: 0, unit: 'items', more, step });
}

/**
 * Pages by page number, with the same limit as `byOffset`.
 * @throws TypeError that names a bad option.
 */
export function byPage(options: PageNumberOptions = {}): PageStyle {
  const rules = { param: is.text, first: is.count, more: is.member };
  const { param = 'page', first = 1, more } = is.checkAll('byPage: ', options, rules);
  return byNumber({ param, first, unit: 'pages', more });
}

function byNumber(numbering: Numbering): PageStyle {
  const { param, first, unit, more, step } = numbering;
  return (search) => {
    const given = search.url.searchParams.get(param);
    const start = given ?? `${first}`;
    // A server may take a wrong `param` for a filter, and find nothing. So the first request leaves it out.
    const omitsFirst = given === null && first <= 1;
    const findRepeat = createRepeatFinder();
    let knownTotal = 0;
    let pageSize = 0;
    let hadMore = false;

    return {
      totals: step || Number(start) > first ? 'ignored' : 'exact',
      readsMember: typeof more === 'string',
      seek(position) {
        if (position === undefined && omitsFirst) return search;
        if (!/^\d+$/.test(position ?? start))
          is.refuse(`${position ? 'from' : `query.${param}`} must be a whole number.`);
        return withParam(search, param, position ?? start);
      },
      step(received) {
        const { position = start, items, total = 0 } = received;
        const page = { ...received, position };
        const index = Number(position) - first;
        const earlierTotal = knownTotal;
        // A number that is no larger than the page may be the page's own count.
        if (total > items.length) knownTotal = total;
        pageSize = Math.max(pageSize, items.length);
        const goesOn = more ? readMore(more, page) : undefined;
        hadMore ||= goesOn !== undefined;
        return stepFrom(numbering, {
          ...page,
          members: listMembers(page),
          index,
          itemsBefore: index * (unit === 'items' ? 1 : pageSize),
          earlierTotal,
          knownTotal,
          goesOn,
          hadMore,
          repeat: findRepeat(items),
          followsUnnumbered: omitsFirst && unit === 'pages' && index === 1,
        });
      },
    };
  };
}
