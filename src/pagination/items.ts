import { isObject, membersOf } from '../json.js';
import { failWalk, type Selector, select } from './style.js';

/** Finds a page's items. It fails rather than take for an empty page what may not be one. */
export function findItems(data: unknown, selector: Selector | undefined): unknown[] {
  if (data === undefined) return [];
  const { errors, ...members } = membersOf(data);
  const arrays = Object.values(members).filter(Array.isArray);
  const found = selector
    ? select(selector, data)
    : ([members.data, members.items, data].find(Array.isArray) ??
      (arrays.length === 1 ? arrays[0] : undefined));
  if (Array.isArray(found)) return found;

  if (Object.keys(errors ?? members.error ?? {}).length > 0) failWalk('got errors in place of items', data);
  // Some APIs send null for an empty list, and some leave the named member out.
  const omitted = typeof selector === 'string' && found === undefined && isObject(data);
  const empty = (selector ? found : members.data) === null || omitted;
  if (empty && arrays.every((array) => array.length === 0)) return [];
  return failWalk(
    'got a page whose items cannot be found. Set `items` to their member, and `style` unless it pages by next_cursor',
    data,
  );
}
