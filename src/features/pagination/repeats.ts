import { bigIntAsString } from '../../base/json.js';

/**
 * How a page repeats earlier ones:
 * - `'same'`: it is the page before it.
 * - `'part'`: it is a run of that page's items.
 * - `'overlap'`: it shares an item with that page, or with the first.
 */
export type Repeat = 'same' | 'part' | 'overlap';

/** Compares each page of a list with the first and the previous one. */
export function createRepeatFinder(): (items: readonly unknown[]) => Repeat | undefined {
  let first: string[] | undefined;
  let previous: string[] = [];

  return (items) => {
    if (items.length === 0) return undefined;
    const texts = items.map((item) => JSON.stringify(item, bigIntAsString));
    const repeat = compare(texts, previous, first ?? []);
    first ??= texts;
    previous = texts;
    return repeat;
  };
}

function compare(items: string[], before: string[], earliest: string[]): Repeat | undefined {
  const known = new Set([...earliest, ...before]);
  if (!items.some((item) => known.has(item))) return undefined;
  // JSON has no line breaks of its own.
  const asLines = (texts: string[]) => `\n${texts.join('\n')}\n`;
  if (!asLines(before).includes(asLines(items))) return 'overlap';
  return items.length === before.length ? 'same' : 'part';
}
