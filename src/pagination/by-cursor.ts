import { membersOf } from '../json.js';
import * as is from '../option-rules.js';
import { buildUrl } from '../request/url.js';
import { endOf, failWalk, type PageStyle, type Search, type Selector, select } from './style.js';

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
  const {
    param = 'cursor',
    next = 'next_cursor',
    more,
    in: place,
  } = is.checkAll('byCursor: ', options, rules);
  const inJson = place === 'json';

  return (search) => {
    const json = search.json ?? (inJson ? {} : undefined);
    if (inJson) is.check('json', json, is.object);
    const given = inJson ? select(param, json) : search.url.searchParams.get(param);
    return {
      start: given ? toPosition(given, inJson) : undefined,
      midway: !!given,
      seek(position) {
        if (position === undefined) return { ...search, json };
        const cursor = fromPosition(position);
        return inJson
          ? { ...search, json: withMember(json, param.split('.'), cursor) }
          : withParam(search, param, `${cursor}`);
      },
      step({ data }) {
        const goesOn = more && select(more, data);
        // A name that the page lacks may be misspelt, so a true flag under another name still counts.
        const lacksMore = goesOn === undefined && typeof more === 'string';
        if (more && !goesOn) return { end: lacksMore ? 'no-next' : 'more-is-false' };
        const cursor = select(next, data);
        if (!more && (cursor ?? '') === '') return endOf(cursor, next);
        if (typeof cursor === 'number' && Math.abs(cursor) > Number.MAX_SAFE_INTEGER) {
          failWalk('got a numeric cursor past 2^53, which loses digits. Set parseJson to keep them');
        }
        if (!TYPED.test(`${typeof cursor}:`)) {
          failWalk('has more pages, but no string or number for a cursor. Check `next` in style');
        }
        return { next: toPosition(cursor, inJson) };
      },
    };
  };
}

export function withParam(search: Search, param: string, value: string): Search {
  return { ...search, url: buildUrl(undefined, search.url.href, { [param]: value }) };
}

function withMember(json: unknown, [name = '', ...rest]: string[], value: unknown): unknown {
  const members = membersOf(json);
  return { ...members, [name]: rest.length > 0 ? withMember(members[name], rest, value) : value };
}

const TYPED = /^(string|number|bigint):(.*)/s;

/**
 * A position is the cursor's text, unless that would not lead back to it: in JSON a number must go back
 * as a number. Nor is it ever empty, which callers would take for the end.
 */
function toPosition(cursor: unknown, inJson: boolean): string {
  const text = `${cursor}`;
  const plain = text && !TYPED.test(text) && (!inJson || cursor === text);
  return plain ? text : `${typeof cursor}:${text}`;
}

function fromPosition(position: string): unknown {
  const [, type, text = position] = position.match(TYPED) ?? [];
  if (type === 'number') return Number(text);
  return type === 'bigint' ? BigInt(text) : text;
}
