import { membersOf } from '../json.js';
import * as is from '../option-rules.js';
import { buildUrl } from '../request/url.js';
import { failWalk, type PageStyle, type Search, type Selector, select } from './style.js';

export interface CursorOptions {
  /** What the cursor is sent as. In JSON, dots lead into nested objects. @default 'cursor' */
  param?: string;
  /** Where the next cursor is. @default 'next_cursor' */
  next?: Selector;
  /** Where the page says whether there is more. If given, it alone decides whether to go on. */
  more?: Selector;
  /** @default 'query' */
  in?: 'query' | 'json';
}

/**
 * Pages by an opaque cursor.
 * @throws TypeError that names a bad option.
 */
export function byCursor(options: CursorOptions = {}): PageStyle {
  const rules = { param: is.text, next: is.member, more: is.member, in: is.oneOf('query', 'json') };
  const {
    param = 'cursor',
    next = 'next_cursor',
    more,
    in: place,
  } = is.checkAll('byCursor: ', options, rules);
  const inJson = place === 'json';

  return (search) => ({
    midway: search.url.searchParams.has(param) || param in membersOf(search.json),
    seek(position) {
      if (!inJson) return withParam(search, param, position);
      const json = search.json ?? {};
      return {
        ...search,
        json: position === undefined ? json : withMember(json, param.split('.'), fromPosition(position)),
      };
    },
    step({ data }) {
      if (more && !select(more, data)) return { end: 'told' };
      const cursor = select(next, data);
      if (!more && (cursor ?? '') === '') {
        return { end: cursor === undefined && typeof next === 'string' ? 'unstated' : 'stated' };
      }
      return { next: toPosition(cursor, inJson) };
    },
  });
}

export function withParam(search: Search, param: string, value: string | undefined): Search {
  return { ...search, url: buildUrl(undefined, search.url.href, { [param]: value }) };
}

function withMember(json: unknown, [name = '', ...rest]: string[], value: unknown): unknown {
  const members = membersOf(json);
  return { ...members, [name]: rest.length > 0 ? withMember(members[name], rest, value) : value };
}

/** In JSON a number must go back as a number, so its position says what it was. */
function toPosition(cursor: unknown, inJson: boolean): string {
  const type = typeof cursor;
  if (type === 'number' && Math.abs(cursor as number) > Number.MAX_SAFE_INTEGER) {
    failWalk('got a numeric cursor past 2^53, which loses digits. Set parseJson to keep them');
  }
  if (!TYPED.test(`${type}:`))
    failWalk('has more pages, but no string or number for a cursor. Check `next` in style');
  return inJson && (type !== 'string' || TYPED.test(`${cursor}`)) ? `${type}:${cursor}` : `${cursor}`;
}

const TYPED = /^(string|number|bigint):(.*)/s;

function fromPosition(position: string): unknown {
  const [, type, text = position] = position.match(TYPED) ?? [];
  if (type === 'number') return Number(text);
  return type === 'bigint' ? BigInt(text) : text;
}
