// Queries and URL-encoded forms. No standard says how to nest them, so this uses the brackets that PHP,
// Rails and qs read.
import { refuse } from '../../base/checks.js';
import { isObject, type JsonObject } from '../../base/json.js';
import type { Members } from '../../base/types.js';

type Scalar = string | number | bigint | boolean | Date;

export type FieldValue = Scalar | null | undefined | readonly FieldValue[] | NestedFields;

type NestedFields = { [name: string]: FieldValue } | Members<never>;

/**
 * A nested object uses brackets (`metadata[order]=7`), an array follows `arrayFormat`, and a Date becomes
 * ISO 8601. `undefined` is dropped. `null` is dropped from a query, unless its position in an array is
 * sent, and is a TypeError in a form.
 */
export type Fields = NestedFields | URLSearchParams;

/** `tag=a&tag=b`, `tag[]=a&tag[]=b`, `tag[0]=a&tag[1]=b` or `tag=a,b`. */
export type ArrayFormat = 'repeat' | 'brackets' | 'indices' | 'comma';

/** No real API nests this deep, so only a cycle reaches this limit. */
const MAX_DEPTH = 32;

/** Servers decode a name before they parse its brackets, so escaping these characters would not help. */
const CANNOT_NEST = /[[\]\0]|^\s*$/;

/**
 * Writes fields as `application/x-www-form-urlencoded`. A top-level name is sent as written, so it may
 * contain its own brackets.
 * @throws TypeError that names the field under `option`, and never shows its value.
 */
export function encodeFields(
  option: 'query' | 'form',
  fields: Fields,
  arrayFormat: ArrayFormat = 'repeat',
): string {
  const pairs: string[] = [];

  function add(name: string, value: unknown, depth: number): void {
    if (value === undefined || (value === null && option === 'query')) return;
    if (depth > MAX_DEPTH) refuse(`${option} is nested more than ${MAX_DEPTH} deep. Look for a cycle.`);
    if (Array.isArray(value)) addArray(name, value, depth + 1);
    else if (isPlainObject(value)) addObject(name, value, depth + 1);
    else pairs.push(`${escapeText(name)}=${escapeText(textOf(name, value))}`);
  }

  function addObject(name: string, object: JsonObject, depth: number): void {
    for (const [member, value] of Object.entries(object)) {
      if (CANNOT_NEST.test(member)) {
        refuse(
          `${option}.${name} has a name that is blank or holds a bracket, which a server would misread.`,
        );
      }
      add(`${name}[${member}]`, value, depth);
    }
  }

  function addArray(name: string, array: unknown[], depth: number): void {
    const items = array.filter((item) => item !== undefined);
    // Only an index can say where one object ends and the next begins.
    const format = items.some((item) => Array.isArray(item) || isPlainObject(item)) ? 'indices' : arrayFormat;
    // Some specs put the brackets in the name, as in `tag[]`.
    const stem = name.replace(/\[\]$/, '');
    if (format === 'comma') addCommaList(name, items);
    else if (format === 'indices')
      for (const [at, item] of items.entries()) add(`${stem}[${at}]`, item ?? nullText(name), depth);
    else for (const item of items) add(format === 'brackets' ? `${stem}[]` : name, item, depth);
  }

  function addCommaList(name: string, items: unknown[]): void {
    const texts = items.map((item) => textOf(name, item));
    // Most servers decode before they split, so an escaped comma would also split the item.
    if (texts.some((text) => text.includes(','))) {
      refuse(`${option}.${name} has an item with a comma, which arrayFormat: 'comma' cannot hold.`);
    }
    if (texts.length > 0) pairs.push(`${escapeText(name)}=${texts.map(escapeText).join(',')}`);
  }

  /** Dropping a form's `null` would lose an update, and sending it as empty could erase data. */
  function nullText(name: string): string {
    if (option === 'form') refuse(`form.${name} is null. Use '' to clear a field, or undefined to omit it.`);
    return '';
  }

  function textOf(name: string, value: unknown): string {
    if (value === null) return nullText(name);
    return (
      (value instanceof Date ? value.toJSON() : scalarText(value)) ??
      refuse(`${option}.${name} must be a string, number, boolean, Date, array or plain object.`)
    );
  }

  const entries = Symbol.iterator in fields ? (fields as URLSearchParams) : Object.entries(fields);
  for (const [name, value] of entries) add(name, value, 0);
  return pairs.join('&');
}

export function scalarText(value: unknown): string | undefined {
  return /^(string|bigint|boolean)/.test(typeof value) || Number.isFinite(value) ? `${value}` : undefined;
}

/** Accepts objects from any realm. Excludes a Map, File or Decimal, whose properties are not its value. */
function isPlainObject(value: unknown): value is JsonObject {
  return isObject(value) && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);
}

function escapeText(text: string): string {
  return `${new URLSearchParams({ text })}`.slice('text='.length);
}
