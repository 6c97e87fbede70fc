import { isObject, type JsonObject, membersOf } from '../../base/json.js';
import { isLinkList, type Member } from './members.js';
import { failPagination, isFilled, type ReceivedPage, type Selector, select } from './style.js';

/** Finds each page's items, for one pass over a list. It throws if a page only seems to be empty. */
export function createItemFinder(
  selector: Selector | undefined,
): (page: Pick<ReceivedPage, 'data' | 'headers' | 'position'>) => unknown[] {
  /** The only array of an earlier page. Another array on a later one is more likely a list of messages. */
  let guessed: string | undefined;

  function guess(body: unknown, members: JsonObject): unknown {
    const { data, items } = members;
    const named = [data, items, body].find(Array.isArray);
    if (named) return named;
    // Beside a `data` that is null or has a list inside, an array may hold warnings and not items.
    const arrays = Object.keys(members).filter((name) => Array.isArray(members[name]));
    if (data === null) return arrays.some((name) => holdsList(members[name])) ? undefined : null;
    if (arrays.length === 1 && !holdsList(data)) guessed ??= arrays[0];
    return guessed && members[guessed];
  }

  return (page) => {
    const { data } = page;
    const { errors, error, ...rest } = membersOf(data);
    const members = Object.fromEntries(
      Object.entries(rest).filter(([key, value]) => !isLinkList(key, value)),
    );
    const found = selector ? select(selector, page) : guess(data, members);
    if (Array.isArray(found)) return found;
    // `data: null` often comes with a stock message, which only counts where the list is missing.
    const reports = {
      errors,
      error: isNotSuccess(error) && error,
      message: found === undefined && members.message,
    };
    for (const [name, report] of Object.entries(reports)) if (isFilled(report)) failPage(data, name);

    // Some APIs send null for an empty list, and some leave the member out. A list elsewhere suggests a typo.
    const hasLinks = Object.keys(members).length < Object.keys(rest).length;
    const mayOmit = selector ? typeof selector === 'string' : hasLinks;
    if (found === null || (mayOmit && found === undefined && isObject(data) && !holdsList(members)))
      return [];
    return failPagination(
      'got a page whose items cannot be found. Set `items` to their member, and `style` unless it pages by next_cursor',
      data,
    );
  };
}

/** Throws if the body of a 200 reports a failure. */
export function checkIsNoFailure(body: unknown, members: Member[]): void {
  const failure = members.find(({ name, key, path, value, isHeader }) => {
    if (isHeader || path !== key) return false;
    if (/^err(ors?|(or)?_?(code|message|msg))$/.test(name)) return isFilled(value) && isNotSuccess(value);
    const isVerdict = /^(ok|success|status(_code)?|code|result)$/.test(name) && typeof value !== 'object';
    return isVerdict && /^(false|error|fail|[45]\d\d)/i.test(`${value}`);
  });
  if (failure) failPage(body, failure.path);
}

function failPage(body: unknown, member: string): never {
  failPagination(`got errors in place of items. See \`${member}\` in the cause`, body);
}

/** Some envelopes always have an `error`, whose code or text is then a word for success. */
function isNotSuccess(error: unknown): boolean {
  const { code = error } = membersOf(error);
  return typeof code === 'object' || !/^(ok|success|0+|200)$/i.test(`${code}`);
}

function holdsList(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Object.values(membersOf(value)).some(holdsList);
}
