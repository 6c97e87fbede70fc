import * as is from '../../base/checks.js';
import { isObject } from '../../base/json.js';
import { parseUrl, savedUrl } from '../../http/request/url.js';
import { findLink } from './link-header.js';
import { endOf, failWalk, type PageStyle, type Selector, select } from './style.js';

export interface LinkOptions {
  /** Where the body has the next URL, or an object with an `href`. @default the Link header */
  next?: Selector | undefined;
}

/**
 * Pages by following the server's own URLs, as they are, and only on the same origin.
 * @throws TypeError that names a bad option.
 */
export function byLink(options: LinkOptions = {}): PageStyle {
  const { next } = is.checkAll('byLink: ', options, { next: is.member });

  return (search) => ({
    start: savedUrl(search.url),
    seek(position) {
      if (position === undefined) return search;
      const url = parseUrl(position);
      if (url?.origin !== search.url.origin) is.refuse('from must be the `next` of a page of this walk.');
      url.username ||= search.url.username;
      url.password ||= search.url.password;
      return { ...search, url };
    },
    step({ data, head, position }) {
      const found = next ? select(next, data) : findLink(head.header('link'), 'next');
      const link = isObject(found) ? found.href : found;
      if ((found ?? '') === '') {
        // A link that led here, or one that leads back, shows that this is the right style.
        const proven = position !== undefined || findLink(head.header('link'), 'prev');
        return proven ? { end: 'no-next' } : endOf(found, next);
      }
      const url = typeof link === 'string' ? parseUrl(link, head.url) : undefined;
      if (!url) failWalk('got a next link that is not a URL. Check `next` in style');
      if (url.origin !== search.url.origin)
        failWalk(`got a next link to another origin, ${url.origin}, which must not get its credentials`);
      return { next: savedUrl(url) };
    },
  });
}
