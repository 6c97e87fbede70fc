import { escapeBytes, parseUrl } from '../../http/request/url.js';

const LINK = /<([^<>]*)>((?:"(?:\\.|[^"\\])*"|[^",<])*)/g;
const PARAMETER = /;\s*([^\s;=]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s;]*))/g;

/** The target of the first link from the page at `url` whose relations include `relation` (RFC 8288 §3). */
export function findLink(header: string | null, relation: 'next' | 'prev', url?: string): string | undefined {
  for (const [, target = '', text = ''] of header?.matchAll(LINK) ?? []) {
    const parameters = [...text.matchAll(PARAMETER)];
    const parameter = (wanted: string) => {
      const found = parameters.find(([, name = '']) => name.toLowerCase() === wanted);
      return found?.[2] ?? found?.[3] ?? '';
    };
    // Some servers quote with apostrophes.
    const relations = parameter('rel').toLowerCase().split(/[\s']/);
    // An anchor makes it a link from some other resource (§3.2).
    const anchor = parameter('anchor');
    const isOwn = !anchor || parseUrl(anchor, url)?.href === url;
    // A server that links past the end, for polling, marks that link as having no results.
    if (relations.includes(relation) && isOwn && !/false/i.test(parameter('results')))
      return escapeBytes(target).trim();
  }
  return undefined;
}
