import * as is from '../../base/checks.js';
import { numberedPager } from './numbered-pager.js';
import type { PageStyle, Selector } from './style.js';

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
  return (search) => numberedPager({ param, first: 0, unit: 'items', more, step }, search);
}

/**
 * Pages by page number, with the same limit as `byOffset`.
 * @throws TypeError that names a bad option.
 */
export function byPage(options: PageNumberOptions = {}): PageStyle {
  const rules = { param: is.text, first: is.count, more: is.member };
  const { param = 'page', first = 1, more } = is.checkAll('byPage: ', options, rules);
  return (search) => numberedPager({ param, first, unit: 'pages', more }, search);
}
