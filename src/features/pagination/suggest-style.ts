import { membersOf } from '../../base/json.js';
import type { Member } from './members.js';

// The `style` line for an error's message. A page never names its parameter, so `param` is a guess. A wrong
// one fails the next walk on its second page.

export function styleForPointer({ key, path, value, isHeader }: Member, inJson: boolean): string {
  const next = `next: ${isHeader ? `(_, { headers }) => headers.get('${key}')` : `'${path}'`}`;
  const { href, url = href ?? value } = membersOf(value);
  if (typeof url === 'string' && /^(https?:|[/?])/.test(url)) return `byLink({ ${next} })`;
  // `next: { after: 'a' }` holds the parameter under its own name.
  const inner =
    /^next/i.test(key) &&
    Object.keys(membersOf(value)).find((name) => /after|offset|cursor|token/i.test(name));
  if (inner) return `byCursor({ param: '${inner}', next: '${path}.${inner}' })`;
  // `nextPageToken` is sent as `pageToken`, and `X-Next-Page` as `page`.
  const param = key
    .replace(/^(?:x-)?next[_-]?(?!token)([a-z])/i, (_, first) => first.toLowerCase())
    .replace(/^next$/i, 'cursor');
  return `byCursor({ param: '${param}', ${next}${inJson || typeof value === 'object' ? ", in: 'json'" : ''} })`;
}

/** For a page with no pointer, which may show its own place in the list. */
export function styleForNumbers(members: Member[]): string | undefined {
  const find = (names: RegExp) =>
    members.find(({ name, value }) => names.test(name) && typeof value === 'number');
  const offset = find(/^(offset|skip|start(_at|_index)?)$/);
  if (offset) return `byOffset({ param: '${offset.key}' })`;
  const page = find(/^(current_)?page(_number)?$|^number$/);
  return page && (page.value === 0 ? 'byPage({ first: 0 })' : 'byPage()');
}

/** For a page with nothing but a flag, whose last item is then the cursor. */
export function styleForFlag(flag: Member, list: Member | undefined): string {
  return `byCursor({ param: 'after', next: (body) => body${list ? `.${list.path}` : ''}.at(-1).id, more: '${flag.path}' })`;
}
