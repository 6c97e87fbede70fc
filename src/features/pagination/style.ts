import { PaginationError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { buildUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';

/**
 * A member's name, a path of names such as `'meta.next'`, or a function of the page's body.
 * Annotate `body` with its shape.
 */
export type Selector = string | { select(body: unknown): unknown }['select'];

/** What the caller asked for, which every page repeats. */
export interface Search {
  readonly url: URL;
  readonly json: unknown;
}

export interface ReceivedPage {
  readonly data: unknown;
  readonly items: readonly unknown[];
  readonly head: ResponseHead;
  /** What was sent to get it. */
  readonly position: string | undefined;
}

/**
 * Where a walk goes next, or why it ends:
 * - `'more-is-false'`: the caller's `more` said so, which is final.
 * - `'no-next'`: the page said so, in the way that this style expects.
 * - `'member-missing'`: the page lacks the member that this style reads, so the style may be the wrong one.
 */
export type Step = { next: string } | { end: 'more-is-false' | 'no-next' | 'member-missing' };

/** One walk in one style. A position is a string, so that it can be saved and resumed from. */
export interface Pager {
  /** The search, moved to a position. `undefined` is the first page. */
  seek(position: string | undefined): Search;
  step(page: ReceivedPage): Step;
  /** The position that the caller's own search names, if any. */
  readonly start?: string | undefined;
  /** That position is past the first item. */
  readonly midway?: boolean;
}

/** How an API pages. Made by `byCursor`, `byLink`, `byOffset` or `byPage`. */
export type PageStyle = (search: Search) => Pager;

export function withParam(search: Search, param: string, value: string): Search {
  return { ...search, url: buildUrl(undefined, search.url.href, { [param]: value }) };
}

export function select(selector: Selector, body: unknown): unknown {
  // A 204 has no body for a function to read.
  if (typeof selector !== 'string') return body === undefined ? body : selector(body);
  // A name may have dots of its own, as `@odata.nextLink` does.
  const path = selector in membersOf(body) ? [selector] : selector.split('.');
  return path.reduce((value, name) => (value === null ? value : membersOf(value)[name]), body);
}

/** The end of a walk whose `selector` found no next page. A function is trusted to know where to look. */
export function endOf(found: unknown, selector: Selector | undefined): Step {
  return { end: found === undefined && typeof selector !== 'function' ? 'member-missing' : 'no-next' };
}

/** Whether a member holds anything, at any depth. */
export function isFilled(value: unknown): boolean {
  return !!value && (typeof value !== 'object' || Object.values(value).some(isFilled));
}

export function failWalk(message: string, cause?: unknown): never {
  throw new Failure(PaginationError, message, { cause });
}
