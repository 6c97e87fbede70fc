import * as is from '../../base/checks.js';
import { isObject } from '../../base/json.js';
import { parseUrl, savedUrl } from '../../http/request/url.js';
import { findLink } from './link-header.js';
import { findNextLink } from './members.js';
import { endOf, failPagination, type PageStyle, type ReceivedPage, type Selector, select } from './style.js';

export interface LinkOptions {
  /**
   * Where the page has the next URL, an object with its `href`, or a list of links with a `rel` each.
   * @default the Link header
   */
  next?: Selector | undefined;
}

/**
 * Pages by following the server's own URLs, as they are, and only on the same origin. Pagination that begins
 * on https stays on https, even if a link says http.
 * @throws TypeError that names a bad option.
 */
export function byLink(options: LinkOptions = {}): PageStyle {
  const { next } = is.checkAll('byLink: ', options, { next: is.member });

  const isTrusted = typeof next === 'function';

  return (search) => {
    /** The size of the largest page that had a next one. */
    let pageSize = 0;
    let sawFirstPage = false;
    return {
      start: savedUrl(search.url),
      totals: isTrusted || startsMidway(search.url) ? 'ignored' : 'exact',
      readsMember: typeof next === 'string',
      seek(position) {
        if (position === undefined) return search;
        const url = parseUrl(position);
        if (url?.origin !== search.url.origin) is.refuse('from must be the `next` of a page of this list.');
        url.username ||= search.url.username;
        url.password ||= search.url.password;
        return { ...search, url };
      },
      step(page) {
        sawFirstPage ||= page.position === undefined && !startsMidway(search.url);
        const header = page.headers.get('link');
        const selected = next ? select(next, page) : findLink(header, 'next', page.url);
        const found = Array.isArray(selected) ? findNextLink(selected) : selected;
        // `url` is only taken for the target in a list of links, where a relation shows that it is one.
        const link = isObject(found) ? (found === selected ? found.href : (found.href ?? found.url)) : found;
        if (link === null || (link ?? found ?? '') === '') {
          if (!isTrusted && !sawFirstPage && pageSize > 0) checkPageNumber(page, pageSize);
          // A link that led here, or one that leads back, shows that this is the right style.
          const proven = page.position !== undefined || findLink(header, 'prev', page.url);
          return proven ? { end: 'no-next' } : endOf(found, next);
        }
        const url = typeof link === 'string' ? parseUrl(link, page.url) : undefined;
        if (!url) failPagination('got a next link that is not a URL. Check `next` in style');
        const { origin } = url;
        // A server behind a proxy that ends TLS takes itself for an http one.
        if (search.url.protocol === 'https:') url.protocol = 'https:';
        if (url.origin !== search.url.origin)
          failPagination(`got a next link to another origin, ${origin}, which must not get its credentials`);
        pageSize = Math.max(pageSize, page.items.length);
        return { next: savedUrl(url) };
      },
    };
  };
}

/** Whether the caller's own query names a place past the first item. */
function startsMidway({ searchParams }: URL): boolean {
  return [...searchParams].some(([name, value]) =>
    /^page(.?number.?)?$/i.test(name)
      ? !/^[01]?$/.test(value)
      : /offset|skip|cursor|(page|next|continuation).?token|marker|(^|starting_|\[)after|^start(_?at|_?index)?$|since_?id/i.test(
          name,
        ) && !/^0?$/.test(value),
  );
}

/** After a start midway there is no count to compare with the total, but the last URL may number the page. */
function checkPageNumber({ url, total = 0 }: ReceivedPage, pageSize: number): void {
  const number = Number(new URL(url).searchParams.get('page'));
  // One page more, in case they count from 0.
  if (number > 0 && total > (number + 1) * pageSize)
    failPagination(
      `would end the list at page ${number}, but the total is ${total}. Narrow the query, or set total: 'estimate' if it is one`,
    );
}
