import { bigIntAsString } from '../../base/json.js';

/**
 * How a page repeats earlier ones:
 * - `'same'`: it is the page before it.
 * - `'part'`: it is a run of that page's items.
 * - `'overlap'`: it shares an item with that page, or with the walk's first.
 */
export type Repeat = 'same' | 'part' | 'overlap';

interface Remembered {
  position: string;
  /** Each as JSON. */
  items: string[];
}

/** Compares the pages of one walk, of which it remembers two. */
export function createRepeatFinder(): (items: readonly unknown[], position: string) => Repeat | undefined {
  let first: Remembered | undefined;
  let previous: Remembered | undefined;

  return (items, position) => {
    if (items.length === 0) return undefined;
    const page = { position, items: items.map((item) => JSON.stringify(item, bigIntAsString)) };
    // A page that is read again, because its call was retried, does not repeat itself.
    const itemsOf = (other?: Remembered) => (other && other.position !== position ? other.items : []);
    const repeat = compare(page.items, itemsOf(previous), itemsOf(first));
    first ??= page;
    previous = page;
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
