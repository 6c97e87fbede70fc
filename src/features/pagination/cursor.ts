import { isObject } from '../../base/json.js';
import {
  endOf,
  failPagination,
  type Pager,
  type Search,
  type Selector,
  type Step,
  select,
  withParam,
} from './style.js';

// The default style. The rest of `byCursor` is in by-cursor.ts, so that only its users bundle it.

export const DEFAULT_PARAM = 'cursor';
export const DEFAULT_NEXT = 'next_cursor';

/** A position that names its cursor's type. */
export const TYPED = /^(string|number|bigint|object):/;

/** Sends the cursor in the query, for as long as pages have one. */
export function cursorPager(search: Search, param = DEFAULT_PARAM, next: Selector = DEFAULT_NEXT): Pager {
  return {
    ...startingAt(search.url.searchParams.get(param), next),
    readsMember: typeof next === 'string',
    seek: (position) =>
      position === undefined ? search : withParam(search, param, position.replace(TYPED, '')),
    step: (page) => stepIfSet(select(next, page), next),
  };
}

/** `given` is a cursor in the caller's own search. A `next` that is a function is trusted to know where the list ends. */
export function startingAt(given: unknown, next: Selector): Pick<Pager, 'start' | 'totals'> {
  const totals = given || typeof next === 'function' ? 'ignored' : 'approximate';
  return { start: given ? toPosition(given, true) : undefined, totals };
}

export function stepIfSet(cursor: unknown, next: Selector, keepType?: boolean): Step {
  const isBlank = (cursor ?? '') === '' || (isObject(cursor) && Object.keys(cursor).length === 0);
  return isBlank ? endOf(cursor, next) : stepTo(cursor, keepType);
}

export function stepTo(cursor: unknown, keepType?: boolean): Step {
  if (typeof cursor === 'number' && Math.abs(cursor) > Number.MAX_SAFE_INTEGER) {
    failPagination('got a numeric cursor past 2^53, which loses digits. Set parseJson to keep them');
  }
  // Only JSON can carry a cursor that is an object or an array.
  if (typeof cursor === 'object' ? !keepType || !cursor : !TYPED.test(`${typeof cursor}:`)) {
    failPagination('has more pages, but no string or number for a cursor. Check `next` in style');
  }
  return { next: toPosition(cursor, keepType) };
}

/**
 * A position is the cursor's text, unless that would not lead back to it: in JSON a number must go back
 * as a number. Nor is it ever empty, which callers would take for the end.
 */
function toPosition(cursor: unknown, keepType?: boolean): string {
  const text = typeof cursor === 'object' ? JSON.stringify(cursor) : `${cursor}`;
  const plain = text && !TYPED.test(text) && (!keepType || cursor === text);
  return plain ? text : `${typeof cursor}:${text}`;
}
