import * as is from '../../base/checks.js';
import { digestText } from '../../base/ids.js';
import { bigIntAsString } from '../../base/json.js';
import { failWalk, type PageStyle, withParam } from './style.js';

export interface OffsetOptions {
  /** @default 'offset' */
  param?: string | undefined;
}

export interface PageNumberOptions {
  /** @default 'page' */
  param?: string | undefined;
  /** The number of the first page. @default 1 */
  first?: number | undefined;
}

/**
 * Pages by offset. An insert or delete shifts every later item, so the walk fails if the total falls.
 * @throws TypeError that names a bad option.
 */
export function byOffset(options: OffsetOptions = {}): PageStyle {
  const { param = 'offset' } = is.checkAll('byOffset: ', options, { param: is.text });
  return byNumber(param, 0, 'items');
}

/**
 * Pages by page number, with the same limit as `byOffset`.
 * @throws TypeError that names a bad option.
 */
export function byPage(options: PageNumberOptions = {}): PageStyle {
  const { param = 'page', first = 1 } = is.checkAll('byPage: ', options, { param: is.text, first: is.count });
  return byNumber(param, first, 'pages');
}

/** Only an empty page ends the walk. A short one proves nothing, since servers clamp page sizes. */
function byNumber(param: string, first: number, unit: 'items' | 'pages'): PageStyle {
  return (search) => {
    const start = search.url.searchParams.get(param) ?? `${first}`;
    let previous: { position: string; content: string } | undefined;
    let knownTotal = 0;
    let pageSize = 0;
    return {
      totals: Number(start) > first ? 'ignored' : 'exact',
      seek(position) {
        if (!/^\d+$/.test(position ?? start))
          is.refuse(`${position ? 'from' : `query.${param}`} must be a whole number.`);
        return withParam(search, param, position ?? start);
      },
      step({ data, items, total = 0, position = start }) {
        pageSize = Math.max(pageSize, items.length);
        const itemsBefore = (Number(position) - first) * (unit === 'items' ? 1 : pageSize);
        // A number that is no larger than the page may be the page's own count.
        if (total > items.length) {
          if (total < knownTotal && itemsBefore < knownTotal)
            failTotal(`fell from ${knownTotal} to ${total}, so a row may have been skipped`, data);
          knownTotal = total;
        }
        if (items.length === 0) {
          // A walk that resumes at an empty page cannot tell how many items the earlier pages had.
          const isCounted = unit === 'items' || pageSize > 0 || Number(position) === first;
          if (isCounted && itemsBefore < knownTotal)
            failTotal(`is ${knownTotal}, but the page at ${param}=${position} is empty`, data);
          return { end: 'no-next' };
        }
        const content = digestText(JSON.stringify(items, bigIntAsString));
        if (content === previous?.content && position !== previous.position)
          failWalk(`got the same page twice, so the server may ignore "${param}". Check \`param\` in style`);
        previous = { position, content };
        return { next: `${Number(position) + (unit === 'items' ? items.length : 1)}` };
      },
    };
  };
}

function failTotal(what: string, body: unknown): never {
  failWalk(`got a total that ${what}. Walk again, or set total: 'estimate' if it is one`, body);
}
