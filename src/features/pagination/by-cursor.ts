import * as is from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { cursorPager, DEFAULT_NEXT, DEFAULT_PARAM, startingAt, stepIfSet, stepTo, TYPED } from './cursor.js';
import {
  memberAt,
  type Pager,
  type PageStyle,
  readMore,
  type Search,
  type Selector,
  select,
} from './style.js';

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
  const step: Pager['step'] = (page) => {
    if (!more) return stepIfSet(select(next, page), next, inJson);
    const goesOn = readMore(more, page);
    if (goesOn) return stepTo(select(next, page), inJson);
    if (goesOn === false) return { end: 'more-is-false' };
    // Some APIs leave a false flag out. If the cursor is missing as well, both names may be wrong.
    const hasCursor = typeof next === 'string' && select(next, page) !== undefined;
    return { end: hasCursor ? 'no-next' : 'member-missing' };
  };
  const readsMember = typeof next === 'string' || typeof more === 'string';
  return (search) => ({ ...(inJson ? jsonPager : cursorPager)(search, param, next), step, readsMember });
}

function jsonPager(search: Search, param: string, next: Selector): Omit<Pager, 'step'> {
  const json = search.json ?? {};
  is.check('json', json, is.object);
  return {
    ...startingAt(memberAt(param, json), next),
    seek: (position) => ({
      ...search,
      json: position === undefined ? json : withMember(json, param.split('.'), fromPosition(position)),
    }),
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
