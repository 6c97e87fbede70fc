import { PaginationError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { buildUrl } from '../../http/request/url.js';

/**
 * A member's name, a path of names such as `'meta.next'`, or a function of the page's body, headers
 * and position. Annotate `body` with its shape.
 */
export type Selector =
  string | { select(body: unknown, page: Pick<ReceivedPage, 'headers' | 'position'>): unknown }['select'];

/** The request for a page. */
export interface Search {
  /** With the query. It must stay on the origin of the first request. */
  readonly url: URL;
  /** The `json` option, if there is one. */
  readonly json: unknown;
}

/** A page as a style sees it. */
export interface ReceivedPage {
  /** The whole body. */
  readonly data: unknown;
  /** Before `schema` has checked them. */
  readonly items: readonly unknown[];
  readonly status: number;
  readonly headers: Headers;
  /** The URL of the response, against which a relative link resolves. */
  readonly url: string;
  /** What `seek` was given for this page. */
  readonly position: string | undefined;
  /** How many items the page says that its list has, unless the caller has called that an estimate. */
  readonly total: number | undefined;
}

/**
 * The position of the next page, a non-empty string, or why the list ends:
 * - `'more-is-false'`: the caller's own test said so. No sign of more overrules it.
 * - `'no-next'`: the page said so, in the way that this style expects. A flag or a total can overrule it.
 * - `'member-missing'`: the page lacks what this style reads, so the style may be the wrong one. Any sign of
 *   more overrules it.
 * - `'past-the-end'`: the list was already whole, and this page only repeats it. Its items are dropped.
 *
 * With `isTotalReached`, a 400, 404 or 416 for the next page ends the list.
 */
export type Step =
  | { next: string; isTotalReached?: boolean }
  | { end: 'more-is-false' | 'no-next' | 'member-missing' | 'past-the-end' };

/** One pass over a list, in one style. A position is a string, so that it can be saved and resumed from. */
export interface Pager {
  /** The request for the page at a position. `undefined` is the first page. */
  seek(position: string | undefined): Search;
  /** Reads a page. What it throws is the `cause` of a `PaginationError`. */
  step(page: ReceivedPage): Step;
  /** The position that the caller's own search names, if any. A page that leads back to it is an error. */
  readonly start?: string | undefined;
  /**
   * How the number of items read must compare with the list's total. `'approximate'` allows for rows that
   * are inserted and deleted behind a cursor. `'ignored'` suits a search that starts past the first item.
   * @default 'exact'
   */
  readonly totals?: 'exact' | 'approximate' | 'ignored' | undefined;
  /** The style reads a member of the body, so a bare array is an error. @default false */
  readonly readsMember?: boolean | undefined;
}

/**
 * How an API pages: `byCursor`, `byLink`, `byOffset`, `byPage` or a function of your own. It is called once
 * for each pass over a list, with the search that the caller asked for.
 */
export type PageStyle = (search: Search) => Pager;

export function withParam(search: Search, param: string, value: string): Search {
  return { ...search, url: buildUrl(search.url.href, { query: { [param]: value } }) };
}

export function select(
  selector: Selector,
  { data, headers, position }: Pick<ReceivedPage, 'data' | 'headers' | 'position'>,
): unknown {
  // A 204 has no body for a function to read.
  if (typeof selector !== 'string') return data === undefined ? data : selector(data, { headers, position });
  return memberAt(selector, data);
}

export function memberAt(selector: string, body: unknown): unknown {
  // A name may have dots of its own, as `@odata.nextLink` does.
  const path = selector in membersOf(body) ? [selector] : selector.split('.');
  return path.reduce((value, name) => (value === null ? value : membersOf(value)[name]), body);
}

/** What a style's `more` says of a page, or `undefined` if it names a member that the page lacks. */
export function readMore(more: Selector, page: ReceivedPage): boolean | undefined {
  const flag = select(more, page);
  if (flag === undefined && typeof more === 'string') return undefined;
  // A header can only say so in text.
  return !!flag && !(typeof flag === 'string' && /^(false|0)$/i.test(flag));
}

/** The end of a list whose `selector` found no next page. A function is trusted to know where to look. */
export function endOf(found: unknown, selector: Selector | undefined): Step {
  return { end: found === undefined && typeof selector !== 'function' ? 'member-missing' : 'no-next' };
}

/** Whether a member holds anything, at any depth. */
export function isFilled(value: unknown): boolean {
  return !!value && (typeof value !== 'object' || Object.values(value).some(isFilled));
}

export function failPagination(message: string, cause?: unknown): never {
  throw new Failure(PaginationError, message, { cause });
}
