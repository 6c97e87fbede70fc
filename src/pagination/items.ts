import { isObject, type JsonObject, membersOf } from '../json.js';
import { failWalk, isFilled, type Selector, select } from './style.js';

/** Finds a page's items. It fails rather than take for an empty page what may not be one. */
export function findItems(data: unknown, selector: Selector | undefined): unknown[] {
  const { errors, error, ...members } = membersOf(data);
  const found = selector ? select(selector, data) : guessItems(data, members);
  if (Array.isArray(found) && found.length > 0) return found;
  if (isFilled([errors, error])) failWalk('got errors in place of items', data);

  // Some APIs send null for an empty list, and some leave the member out. A list elsewhere suggests a typo.
  const omitted =
    typeof selector === 'string' && found === undefined && isObject(data) && !holdsList(members);
  if (Array.isArray(found) || found === null || omitted) return [];
  return failWalk(
    'got a page whose items cannot be found. Set `items` to their member, and `style` unless it pages by next_cursor',
    data,
  );
}

function guessItems(body: unknown, members: JsonObject): unknown {
  const { data, items } = members;
  const named = [data, items, body].find(Array.isArray);
  if (named) return named;
  // Beside a `data` that is null or has a list inside, an array may as well be warnings as items.
  const arrays = Object.values(members).filter(Array.isArray);
  if (data === null) return arrays.some(holdsList) ? undefined : [];
  return arrays.length === 1 && !holdsList(data) ? arrays[0] : undefined;
}

function holdsList(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Object.values(membersOf(value)).some(holdsList);
}
