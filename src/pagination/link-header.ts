const LINK = /<([^<>]*)>((?:"(?:\\.|[^"\\])*"|[^",<])*)/g;
const PARAMETER = /;\s*([^\s;=]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s;]*))/g;

/** The target of the first link whose relations include `next` (RFC 8288 §3). */
export function findNextLink(header: string | null): string | undefined {
  for (const [, target, parameters = ''] of header?.matchAll(LINK) ?? []) {
    const rel = [...parameters.matchAll(PARAMETER)].find(([, name = '']) => /^rel$/i.test(name));
    if (/(^|[\s'])next($|[\s'])/i.test(rel?.[2] ?? rel?.[3] ?? '')) return target?.trim();
  }
  return undefined;
}
