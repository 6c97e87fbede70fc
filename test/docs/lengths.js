import { withoutCode } from './manual.js';

const MAX_WORDS = 1500;

/** What the benchmarks write between two markers. */
const GENERATED = /<!-- ([\w-]+) -->.*?<!-- \/\1 -->/gs;

/** A page that outgrows the limit has a second topic in it. Code and generated tables do not count. */
export function checkLengths(pages) {
  return pages.flatMap(({ name, text }) => {
    const prose = withoutCode(text)
      .replace(GENERATED, '')
      .replace(/<!--.*?-->/gs, '');
    const words = prose.split(/\s+/).filter((word) => /\w/.test(word)).length;
    return words > MAX_WORDS
      ? [`${name} has ${words} words. Cut it or split it, to ${MAX_WORDS} at most.`]
      : [];
  });
}
