import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { withoutCode } from './manual.js';

const INDEX = 'docs/README.md';
const LINK = /\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g;

/** Every link must lead somewhere, and the index must lead to every page. */
export function checkLinks(pages) {
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)))
      .map(({ written }) => `${page.name}: the link ${written} leads nowhere.`),
  );
  const index = pages.find(({ name }) => name === INDEX);
  const listed = [index.path, ...linksOf(index).map(({ target }) => target)];
  const unlisted = pages.filter(({ name, path }) => name.startsWith('docs/') && !listed.includes(path));
  return [...broken, ...unlisted.map(({ name }) => `${INDEX}: add ${name} to the table of pages.`)];
}

export function linksOf({ path, text }) {
  return Array.from(withoutCode(text).matchAll(LINK), ([link, to, anchor]) => ({
    written: link.slice(1),
    target: to ? resolve(dirname(path), to) : path,
    anchor,
  }));
}

function anchorsOf(path) {
  return Array.from(withoutCode(readFileSync(path, 'utf8')).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}
