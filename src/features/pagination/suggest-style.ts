import { membersOf, stringOf } from '../../base/json.js';
import type { Member } from './members.js';
import { readFlag } from './signs-of-more.js';

// The advice in an error's message: a `style` that can be pasted.

/** A page never names the parameter that asks for the next one. */
const GUESS = ". Its param is a guess, so check the API's docs";

/** For a page with a cursor or link that the style does not read. */
export function adviseForPointer(pointer: Member, members: Member[], json: unknown): string {
  const { key, path, value } = pointer;
  const { href, url = href ?? value } = membersOf(value);
  if (typeof url === 'string' && /^(https?:|[/?])/.test(url))
    return `Set style: byLink({ next: ${selectorFor(pointer)} })`;

  // `next: { after: 'a' }` holds the parameter under its own name.
  const inner =
    /^next/i.test(key) &&
    Object.keys(membersOf(value)).find((name) => /after|offset|cursor|token/i.test(name));
  const next = inner ? `'${path}.${inner}'` : selectorFor(pointer);
  // Many APIs leave a cursor on their last page, so the flag is the better judge.
  const flag = members.find(
    (member) => member.value === true && /more|next/.test(member.name) && readFlag(member),
  );
  const inJson = json !== undefined || (!inner && typeof value === 'object');
  // A GraphQL query says which of its variables is the cursor.
  const graphQl = stringOf(membersOf(json).query);
  const [variable, ...others] = graphQl?.matchAll(/\bafter\s*:\s*\$(\w+)/g) ?? [];
  if (variable) return setCursor(`variables.${variable[1]}`, next, flag, true) + (others.length ? GUESS : '');
  return setCursor(inner || guessParam(pointer, graphQl !== undefined), next, flag, inJson) + GUESS;
}

/** For a page with nothing but a flag, whose last item is then the cursor. */
export function adviseForFlag(
  flag: Member,
  members: Member[],
  items: readonly unknown[],
  json: unknown,
): string {
  const lastId = members.find(({ name }) => name === 'last_id');
  const list = members.find(({ value }) => value === items);
  const next = lastId ? selectorFor(lastId) : `(body) => body${list ? accessorFor(list) : ''}.at(-1).id`;
  return setCursor(lastId ? 'after' : 'starting_after', next, flag, json !== undefined) + GUESS;
}

/** For a page with no pointer, which may show its own place in the list. */
export function adviseForNumbers(members: Member[]): string | undefined {
  const find = (names: RegExp) =>
    members.find(({ name, value }) => names.test(name) && typeof value === 'number');
  const offset = find(/^(offset|skip|start(_at|_index)?)$/);
  if (offset) {
    const fromOne = offset.value === 1 ? `, query: { '${offset.key}': 1 }` : '';
    return `Set style: byOffset({ param: '${offset.key}' })${fromOne}${GUESS}`;
  }
  const page = find(/^(current_)?page(_number)?$|^number$/);
  return page && `Set style: byPage(${page.value === 0 ? '{ first: 0 }' : ''})${GUESS}`;
}

/** `nextPageToken` is sent as `pageToken`, `X-Next-Page` as `page`, and Relay's `endCursor` as `after`. */
function guessParam({ key, name }: Member, isGraphQl: boolean): string {
  if (name === 'end_cursor') return isGraphQl ? 'variables.after' : 'after';
  return key
    .replace(/^(?:x-)?next[_-]?(?!token)([a-z])/i, (_, first) => first.toLowerCase())
    .replace(/^next$/i, 'cursor');
}

function setCursor(param: string, next: string, flag: Member | undefined, inJson: boolean): string {
  const more = flag ? `, more: ${selectorFor(flag)}` : '';
  return `Set style: byCursor({ param: '${param}', next: ${next}${more}${inJson ? ", in: 'json'" : ''} })`;
}

function selectorFor({ path, isHeader }: Member): string {
  return isHeader ? `(_, { headers }) => headers.get('${path}')` : `'${path}'`;
}

function accessorFor({ path }: Member): string {
  const step = (key: string): string =>
    /^[a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.split('.').map(step).join('');
}
