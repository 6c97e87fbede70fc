import { refuse } from '../../../base/checks.js';
import { digestText, randomId } from '../../../base/ids.js';
import { isObject, membersOf } from '../../../base/json.js';
import { quietly } from '../../../base/quietly.js';
import type { Settings } from '../../../core/call/call.js';
import { encodeJson } from '../../../http/request/body.js';
import { encodeFields, type Fields } from '../../../http/request/fields.js';
import { mergeHeaders } from '../../../http/request/headers.js';
import { fillPath, type Params } from '../../../http/request/params.js';
import { bodyOf, hasTextBody } from './body.js';
import type { EntryRecord, StoredRequest } from './record.js';

// A request is built and stored with a random marker in the place of each `later` value. Such a place is a blank.

type Blanks = NonNullable<EntryRecord['blanks']>;

/** Set only while an entry's request is being built, which is synchronous. */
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
    return refuse(
      "later() can stand only for a whole value in an outbox entry's params, query, headers, json or form.",
    );
  }
}

/**
 * Stands for a value in `params`, `query`, `headers`, `json` or `form` that is not known yet. Before the
 * entry's first attempt, the outbox hands `ref` to its `resolve`.
 * @throws TypeError if JSON cannot hold `ref`.
 */
export function later(ref: unknown): Later {
  return new Later(quietly(() => JSON.stringify(ref)) ?? refuse('later needs a ref that JSON can hold.'));
}

/** Runs code that builds a request, and returns the blanks in that request. */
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

/** Deeper than any request can nest. Stopping there leaves a cycle for the client's own checks to reject. */
const MAX_DEPTH = 64;

/** A copy with a marker for each `later` value. `json` needs none of this, as it is serialised by `toJSON`. */
export function withMarkers<Marked>(value: unknown, depth = 0): Marked {
  const mark = (inner: unknown): unknown => withMarkers(inner, depth + 1);
  if (value instanceof Later) return value.toJSON() as Marked;
  if (depth > MAX_DEPTH) return value as Marked;
  if (Array.isArray(value)) return value.map(mark) as Marked;
  if (!isObject(value) || Symbol.iterator in value || 'toJSON' in value) return value as Marked;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, mark(inner)])) as Marked;
}

/** How a stored path shows that the value of a blank keeps its slashes. */
const slashed = (marker: string): string => `%7B+${marker}%7D`;

/** Marks each `{+name}` of a path whose value is a `later`. */
export function markSlashedBlanks(path: string, params: unknown): string {
  return path.replace(/\{\+([^{}]+)\}/g, (braces, name: string) =>
    membersOf(params)[name] instanceof Later ? slashed(braces) : braces,
  );
}

/** Records which of the `known` blanks the request has, and a digest that identifies it once they are filled. */
export function withBlanks(request: StoredRequest, known: Blanks): StoredRequest {
  const { record, body } = request;
  const markers = Object.keys(known);
  if (markers.length === 0) return request;
  const headers = Object.entries(record.headers).filter(([, value]) => markers.includes(value ?? ''));
  const text = [record.target, textOf(request) ?? '', ...headers.sort().flat()].join(' ');
  const used = Object.entries(known).filter(([marker]) => text.includes(marker));
  const template = used.reduce((filled, [marker, ref]) => filled.replaceAll(marker, () => ref), text);
  const marks = {
    blanks: used.length > 0 ? Object.fromEntries(used) : undefined,
    template: used.length > 0 ? digestText(template) : undefined,
    laterHeaders: headers.length > 0 ? headers.map(([name]) => name) : undefined,
  };
  return { record: { ...record, ...marks }, body };
}

function textOf(request: StoredRequest): string | undefined {
  return hasTextBody(request.record) ? (bodyOf(request) as string) : undefined;
}

/**
 * The request with a value in each blank, by its marker.
 * @throws TypeError if a value cannot stand where it has to.
 */
export function fillBlanks(
  request: StoredRequest,
  values: ReadonlyMap<string, unknown>,
  settings: Settings,
): StoredRequest {
  const { record } = request;
  let [path = '', search] = record.target.split(/\?(.*)/s);
  let text = textOf(request);
  const headers = { ...record.headers };
  for (const [marker, value] of values) {
    path = fillSegments(path, marker, value);
    search &&= fillPairs('query', search, marker, value, settings);
    text &&=
      record.bodyKind === 'json'
        ? text.replaceAll(`"${marker}"`, () => encodeJson(value, settings.stringifyJson))
        : fillPairs('form', text, marker, value, settings);
    for (const name in headers) if (headers[name] === marker) headers[name] = headerValueOf(name, value);
  }
  const target = search ? `${path}?${search}` : path;
  const body = text === undefined ? undefined : new TextEncoder().encode(text);
  const bodySize = body?.length ?? record.bodySize;
  return { record: { ...record, target, headers, bodySize, blanks: undefined }, body: body ?? request.body };
}

function fillSegments(text: string, marker: string, value: unknown): string {
  if (!text.includes(marker)) return text;
  const template = text
    .replace(/[{}]/g, encodeURIComponent)
    .replaceAll(slashed(marker), '{+later}')
    .replaceAll(marker, '{later}');
  return fillPath(template, { later: value } as Params);
}

/** In a query or a form, a value becomes the pairs that it would have been in a call. */
function fillPairs(
  option: 'query' | 'form',
  pairs: string,
  marker: string,
  value: unknown,
  { arrayFormat }: Settings,
): string {
  /** What follows the name in each pair that a call would send for this value. */
  function encode(later: unknown): string[] {
    const encoded = encodeFields(option, { later } as Fields, arrayFormat).replaceAll('+', '%20');
    return encoded.split(/(?:^|&)later/).slice(1);
  }
  const filled = pairs.split('&').flatMap((pair) => {
    if (!pair.includes(marker)) return pair;
    const [name = '', given] = pair.split('=');
    const isIndexed = arrayFormat === 'indices' && /%5B\d+%5D$/.test(name);
    if (value === null && option === 'query' && isIndexed) return `${name}=`;
    if (given === marker) return encode(value).map((rest) => name + rest);
    // Otherwise the marker is one item of a list with commas.
    const [item] = encode([value]);
    if (!item?.startsWith('=')) refuse('A list with commas cannot hold an array or an object.');
    return pair.replaceAll(marker, item.slice(1));
  });
  return filled.join('&');
}

function headerValueOf(name: string, value: unknown): string | null {
  return mergeHeaders({}, { [name]: value }, 'resolve')[name] ?? null;
}
