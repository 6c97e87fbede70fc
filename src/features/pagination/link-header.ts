import { escapeBytes } from '../../http/request/url.js';

const LINK = /<([^<>]*)>((?:"(?:\\.|[^"\\])*"|[^",<])*)/g;
const PARAMETER = /;\s*([^\s;=]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s;]*))/g;

/** The target of the first link whose relations include `relation` (RFC 8288 §3). */
export function findLink(header: string | null, relation: 'next' | 'prev'): string | undefined {
  for (const [, target = '', parameters = ''] of header?.matchAll(LINK) ?? []) {
    const rel = [...parameters.matchAll(PARAMETER)].find(([, name = '']) => /^rel$/i.test(name));
    // Some servers quote with apostrophes.
    const relations = (rel?.[2] ?? rel?.[3] ?? '').toLowerCase().split(/[\s']/);
    if (relations.includes(relation)) return escapeBytes(target).trim();
  }
  return undefined;
}
