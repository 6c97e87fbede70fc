import { isObject, membersOf } from '../../base/json.js';
import type { ReceivedPage } from './style.js';

/** One thing that a page says beside its items: a member of its body at any depth, or a header. */
export interface Member {
  /** In snake case, without a namespace such as `@odata.` or `X-`. Rules match on this. */
  name: string;
  /** As the page spells it. */
  key: string;
  /** As a selector would spell it. */
  path: string;
  value: unknown;
  /** It stands where a page describes its list, and not in some other object, such as a filter. */
  aboutList: boolean;
  isHeader?: boolean;
}

/** Objects in which a page describes its list. */
const ENVELOPE = /meta|pag(e|in)|link|info$|status$|^(cursor|data|result|response)$/;
/** Enough for GraphQL's `data.shop.orders.pageInfo.hasNextPage`. */
const MAX_DEPTH = 6;

/**
 * Arrays are not entered, since what items hold says nothing about the list. A member that only repeats a
 * parameter of the query says nothing either.
 */
export function listMembers({ data, items, headers, url }: Omit<ReceivedPage, 'total'>): Member[] {
  const query = new URL(url).searchParams;

  function listIn(parent: unknown, prefix: string, aboutList: boolean, depth: number): Member[] {
    return Object.entries(depth < MAX_DEPTH ? membersOf(parent) : {}).flatMap(([key, value]) => {
      const member = { name: nameOf(key), key, path: prefix + key, value, aboutList };
      const link = value !== items && isLinkList(key, value) && findNextLink(value);
      if (link) return { ...member, name: 'next', value: link };
      if (typeof value !== 'object') return query.get(key) === `${value}` ? [] : member;
      const isEnvelope = ENVELOPE.test(member.name) || Object.values(membersOf(value)).includes(items);
      return [member, ...listIn(value, `${member.path}.`, isEnvelope, depth + 1)];
    });
  }

  const members = listIn(data, '', true, 0);
  headers.forEach((value, key) => {
    members.push({ name: nameOf(key), key, path: key, value, aboutList: true, isHeader: true });
  });
  return members;
}

function nameOf(key: string): string {
  return key
    .replace(/^(.*[.:@]|x-)/, '')
    .replace(/\W|(?<=[a-z])(?=[A-Z])/g, '_')
    .toLowerCase();
}

/** `links: [{ rel, href }]`, which is about the page and is not its items. */
export function isLinkList(key: string, value: unknown): value is unknown[] {
  return /^_?links?$/i.test(key) && Array.isArray(value) && value.every(relationOf);
}

export function findNextLink(links: unknown[]): unknown {
  return links.find((link) => /^next$/i.test(`${relationOf(link)}`));
}

function relationOf(link: unknown): unknown {
  return isObject(link) && (link.rel ?? link.relation);
}
