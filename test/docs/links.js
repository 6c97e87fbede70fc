import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { withoutCode } from './manual.js';

const LINK = /\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g;

/** Every link must lead somewhere, and the README must lead to every page. */
export function checkLinks(pages) {
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)))
      .map(({ written }) => `${page.name}: the link ${written} leads nowhere.`),
  );
  const readme = pages.find(({ name }) => name === 'README.md');
  const listed = [readme.path, ...linksOf(readme).map(({ target }) => target)];
  const unlisted = pages.filter(({ path }) => !listed.includes(path));
  return [...broken, ...unlisted.map(({ name }) => `README.md: add ${name} to the table of pages.`)];
}

function linksOf({ path, text }) {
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
