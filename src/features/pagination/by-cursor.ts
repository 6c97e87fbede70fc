import * as is from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import {
  cursorInQuery,
  DEFAULT_NEXT,
  DEFAULT_PARAM,
  stepTo,
  TYPED,
  toPosition,
  totalsFor,
  whileCursor,
} from './cursor.js';
import { memberAt, type Pager, type PageStyle, readMore, type Selector, select } from './style.js';

export interface CursorOptions {
  /** What the cursor is sent as. In JSON, dots lead into nested objects. @default 'cursor' */
  param?: string | undefined;
  /** Where the next cursor is. In JSON it may be an object or an array. @default 'next_cursor' */
  next?: Selector | undefined;
  /** Where the page says whether there is more. If set, it alone decides whether to continue. */
  more?: Selector | undefined;
  /** @default 'query' */
  in?: 'query' | 'json' | undefined;
}

/**
 * Pages by an opaque cursor.
 * @throws TypeError that names a bad option.
 */
export function byCursor(options: CursorOptions = {}): PageStyle {
  const rules = { param: is.text, next: is.member, more: is.member, in: is.oneOf('query', 'json') };
  const given = is.checkAll('byCursor: ', options, rules);
  const { param = DEFAULT_PARAM, next = DEFAULT_NEXT, more } = given;
  const inJson = given.in === 'json';
  const step = more ? whileMore(more, next, inJson) : whileCursor(next, inJson);
  const style = (inJson ? cursorInJson : cursorInQuery)(param, next, step);
  const readsMember = typeof next === 'string' || typeof more === 'string';
  return (search) => ({ ...style(search), readsMember });
}

function whileMore(more: Selector, next: Selector, keepType: boolean): Pager['step'] {
  return (page) => {
    const goesOn = readMore(more, page);
    if (goesOn) return stepTo(select(next, page), keepType);
    if (goesOn === false) return { end: 'more-is-false' };
    // Some APIs leave a false flag out. If the cursor is missing as well, both names may be wrong.
    const hasCursor = typeof next === 'string' && select(next, page) !== undefined;
    return { end: hasCursor ? 'no-next' : 'member-missing' };
  };
}

function cursorInJson(param: string, next: Selector, step: Pager['step']): PageStyle {
  return (search) => {
    const json = search.json ?? {};
    is.check('json', json, is.object);
    const given = memberAt(param, json);
    return {
      start: given ? toPosition(given, true) : undefined,
      totals: totalsFor(given, next),
      seek: (position) => ({
        ...search,
        json: position === undefined ? json : withMember(json, param.split('.'), fromPosition(position)),
      }),
      step,
    };
  };
}

function withMember(json: unknown, [name = '', ...rest]: string[], value: unknown): unknown {
  const members = membersOf(json);
  return { ...members, [name]: rest.length > 0 ? withMember(members[name], rest, value) : value };
}

function fromPosition(position: string): unknown {
  const type = position.match(TYPED)?.[1];
  const text = position.replace(TYPED, '');
  if (type === 'number') return Number(text);
  if (type === 'object') return JSON.parse(text);
  return type === 'bigint' ? BigInt(text) : text;
}
