import { PaginationError } from '../errors/errors.js';
import { Failure } from '../errors/failure.js';
import { membersOf } from '../json.js';
import type { ResponseHead } from '../transport/transport.js';

/** A member's name, or a function of the page's body. Annotate `body` with its shape. */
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
 * - `'told'`: the caller's `more` said so, which is final.
 * - `'stated'`: the page said so, in the way that this style expects.
 * - `'unstated'`: the page lacks the member that this style reads, so the style may be the wrong one.
 */
export type Step = { next: string } | { end: 'told' | 'stated' | 'unstated' };

/** One walk in one style. A position is a string, so that it can be saved and resumed from. */
export interface Pager {
  /** The search, moved to a position. `undefined` is the first page. */
  seek(position: string | undefined): Search;
  step(page: ReceivedPage): Step;
  /** The caller's own search starts past the first item. */
  readonly midway?: boolean;
}

/** How an API pages. Made by `byCursor`, `byLink`, `byOffset` or `byPage`. */
export type PageStyle = (search: Search) => Pager;

export function select(selector: Selector, body: unknown): unknown {
  return typeof selector === 'string' ? membersOf(body)[selector] : selector(body);
}

export function failWalk(message: string, cause?: unknown): never {
  throw new Failure(PaginationError, message, { cause });
}
