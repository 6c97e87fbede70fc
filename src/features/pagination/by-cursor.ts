import * as is from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import {
  cursorInQuery,
  DEFAULT_NEXT,
  DEFAULT_PARAM,
  stepTo,
  TYPED,
  toPosition,
  whileCursor,
} from './cursor.js';
import { type Pager, type PageStyle, type Selector, select } from './style.js';

export interface CursorOptions {
  /** What the cursor is sent as. In JSON, dots lead into nested objects. @default 'cursor' */
  param?: string | undefined;
  /** Where the next cursor is. @default 'next_cursor' */
  next?: Selector | undefined;
  /** Where the page says whether there is more. If given, it alone decides whether to go on. */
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
  return inJson ? cursorInJson(param, step) : cursorInQuery(param, step);
}

function whileMore(more: Selector, next: Selector, keepType: boolean): Pager['step'] {
  return ({ data }) => {
    const goesOn = select(more, data);
    if (goesOn) return stepTo(select(next, data), keepType);
    // A name that the page lacks may be misspelt, so a true flag under another name still counts.
    return { end: goesOn === undefined && typeof more === 'string' ? 'no-next' : 'more-is-false' };
  };
}

function cursorInJson(param: string, step: Pager['step']): PageStyle {
  return (search) => {
    const json = search.json ?? {};
    is.check('json', json, is.object);
    const given = select(param, json);
    return {
      start: given ? toPosition(given, true) : undefined,
      midway: !!given,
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
  return type === 'bigint' ? BigInt(text) : text;
}
