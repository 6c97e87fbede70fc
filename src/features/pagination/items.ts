import { isObject, type JsonObject, membersOf, stringOf } from '../../base/json.js';
import { failWalk, isFilled, type Selector, select } from './style.js';

/** Finds each page's items, for one walk. It fails rather than take for an empty page what may not be one. */
export function createItemFinder(selector: Selector | undefined): (data: unknown) => unknown[] {
  /** The only array of an earlier page. Another array on a later one is more likely a list of messages. */
  let guessed: string | undefined;

  function guess(body: unknown, members: JsonObject): unknown {
    const { data, items } = members;
    const named = [data, items, body].find(Array.isArray);
    if (named) return named;
    // Beside a `data` that is null or has a list inside, an array may as well be warnings as items.
    const arrays = Object.keys(members).filter((name) => Array.isArray(members[name]));
    if (data === null) return arrays.some((name) => holdsList(members[name])) ? undefined : null;
    if (arrays.length === 1 && !holdsList(data)) guessed ??= arrays[0];
    return guessed && members[guessed];
  }

  return (data) => {
    const { errors, error, ...members } = membersOf(data);
    const found = selector ? select(selector, data) : guess(data, members);
    if (Array.isArray(found)) return found;
    // `data: null` often comes with a stock message, which only counts where the list is missing.
    if (reportsFailure(data) || isFilled([errors, error, found === undefined && members.message])) {
      failWalk('got errors in place of items', data);
    }

    // Some APIs send null for an empty list, and some leave the member out. A list elsewhere suggests a typo.
    const omitted =
      typeof selector === 'string' && found === undefined && isObject(data) && !holdsList(members);
    if (found === null || omitted) return [];
    return failWalk(
      'got a page whose items cannot be found. Set `items` to their member, and `style` unless it pages by next_cursor',
      data,
    );
  };
}

/** Whether a 200 says that it is a failure. An `error` object alone does not: some envelopes always have one. */
export function reportsFailure(data: unknown): boolean {
  const { errors, error, success, ok } = membersOf(data);
  return holdsList(errors) || !!stringOf(error) || success === false || ok === false;
}

function holdsList(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Object.values(membersOf(value)).some(holdsList);
}
