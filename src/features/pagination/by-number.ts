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
 * Pages by offset. It is only as sound as the data is still: an insert or delete shifts every later item.
 * @throws TypeError that names a bad option.
 */
export function byOffset(options: OffsetOptions = {}): PageStyle {
  const { param = 'offset' } = is.checkAll('byOffset: ', options, { param: is.text });
  return byNumber(param, 0, (items) => items.length);
}

/**
 * Pages by page number, with the same limit as `byOffset`.
 * @throws TypeError that names a bad option.
 */
export function byPage(options: PageNumberOptions = {}): PageStyle {
  const { param = 'page', first = 1 } = is.checkAll('byPage: ', options, { param: is.text, first: is.count });
  return byNumber(param, first, () => 1);
}

/** Only an empty page ends the walk. A short one proves nothing, since servers clamp page sizes. */
function byNumber(param: string, first: number, advance: (items: readonly unknown[]) => number): PageStyle {
  return (search) => {
    const start = search.url.searchParams.get(param) ?? `${first}`;
    let previous: { position: string; content: string } | undefined;
    return {
      seek(position) {
        if (!/^\d+$/.test(position ?? start))
          is.refuse(`${position ? 'from' : `query.${param}`} must be a whole number.`);
        return withParam(search, param, position ?? start);
      },
      step({ items, position = start }) {
        if (items.length === 0) return { end: 'no-next' };
        const content = digestText(JSON.stringify(items, bigIntAsString));
        if (content === previous?.content && position !== previous.position)
          failWalk(`got the same page twice, so the server may ignore "${param}". Check \`param\` in style`);
        previous = { position, content };
        return { next: `${Number(position) + advance(items)}` };
      },
    };
  };
}
