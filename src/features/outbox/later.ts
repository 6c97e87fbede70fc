import { refuse } from '../../base/checks.js';
import { randomId } from '../../base/ids.js';
import { quietly } from '../../base/quietly.js';
import { fillPath, type Params, type Query, withQuery } from '../../http/request/url.js';

/** Each `later` value's ref, as JSON, by the marker that stands for it in the request until it is filled. */
export type Blanks = Readonly<Record<string, string>>;

/** Set only while `add` or `retry` builds a request, which is synchronous. */
let markersByRef: Map<string, string> | undefined;

/** Stands for a value that is not known yet. Made by `later`. */
export class Later {
  readonly #ref: string;

  constructor(ref: string) {
    this.#ref = ref;
  }

  toJSON(): string {
    if (!markersByRef) return this.toString();
    // Random, so that no text in the request can pass for one.
    const marker = markersByRef.get(this.#ref) ?? `later-${randomId()}`;
    markersByRef.set(this.#ref, marker);
    return marker;
  }

  toString(): never {
    return refuse("later() can stand only for a whole value in an outbox entry's params, query or json.");
  }
}

/**
 * Stands for a value in `params`, `query` or `json` that is not known yet. Before the entry's first attempt,
 * the outbox hands `ref` to its `resolve`.
 * @throws TypeError if JSON cannot hold `ref`.
 */
export function later(ref: unknown): Later {
  return new Later(quietly(() => JSON.stringify(ref)) ?? refuse('later needs a ref that JSON can hold.'));
}

/** Runs code that builds a request, and gives the blanks that it left there. */
export function collectBlanks<T>(build: () => T): { built: T; blanks: Blanks } {
  const [outer, own] = [markersByRef, new Map<string, string>()];
  markersByRef = own;
  try {
    const built = build();
    return { built, blanks: Object.fromEntries([...own].map(([ref, marker]) => [marker, ref])) };
  } finally {
    markersByRef = outer;
  }
}

/** `params` or `query` with a marker for each `later` value. `json` gets its own as it is serialised. */
export function withMarkers<Values>(values: unknown): Values {
  const mark = (value: unknown): unknown => (value instanceof Later ? value.toJSON() : value);
  if (typeof values !== 'object' || !values || Symbol.iterator in values) return values as Values;
  const marked = Object.entries(values).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map(mark) : mark(value),
  ]);
  return Object.fromEntries(marked);
}

/** @throws TypeError if the value is not one that `params` or `query` would have taken. */
export function fillTarget(target: string, marker: string, value: unknown): string {
  const asQuery = (name: string): string[] =>
    withQuery('', { later: value } as Query)
      .split(/[?&]later/)
      .slice(1)
      .map((rest) => name + rest);
  const [path = '', search = ''] = target.split(/\?(.*)/s);
  const pairs = search.split('&').flatMap((pair) => {
    const [name = '', given] = pair.split('=');
    return given === marker ? asQuery(name) : [pair];
  });
  const filled = [path, pairs.join('&')].filter((part, index) => part || index === 0).join('?');
  return filled.replaceAll(marker, () => fillPath('{later}', { later: value } as Params));
}

/** @throws TypeError if the value cannot be serialised. */
export function fillJson(text: string, marker: string, serialise: () => string | undefined): string {
  return text.replaceAll(
    `"${marker}"`,
    () => serialise() ?? refuse('resolve gave a value that JSON cannot hold.'),
  );
}
