import type { FieldError } from '../../base/errors.js';
import { isObject, type JsonObject, membersOf, stringOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';

/** Members that hold errors: in a list, by field, or in another such member. */
const HOLDER = /^((field|validation)_?)?errors?$|^(violations|issues|details?|invalid.?param(eter)?s)$/i;
/** The holders whose keys are field names. */
const BY_FIELD = /errors$/i;
/** The members that hold an error's path and message, best first. */
const PATH_NAMES =
  'pointer instancePath dataPath propertyPath property_path path loc field property param parameter';
const MESSAGE_NAMES = 'detail message msg defaultMessage reason description title';
/** Keys that look like field names, but hold the errors of the whole object. */
const WHOLE = /^(formErrors|non_field_errors|_errors)$/;
/** With a string value, these describe the whole failure, as in `{ detail: 'Not Found' }`. */
const NOT_A_FIELD = /^(detail|message|code|status)$/;
/** With no other field beside them, these list the messages of a failure as a whole. */
const MESSAGE_LIST = /^(error_?)?(errors?|messages)$/i;

/** Bounds both the recursion and the copying of paths, whatever a server sends. */
const MAX_DEPTH = 16;

/** Reads each error that has a path and a message under their usual names, and skips the rest. */
export function readFieldErrors(problem: unknown, status?: number): FieldError[] {
  const isInvalid = status === 400 || status === 422;

  function inHolder(holder: unknown, name: string, depth: number): FieldError[] {
    if (Array.isArray(holder)) return holder.flatMap(asFieldError);
    const members = depth < MAX_DEPTH ? membersOf(holder) : {};
    const byField = BY_FIELD.test(name);
    return Object.entries(members).flatMap(([key, value]) => {
      // A field may itself be called `details`.
      const held = HOLDER.test(key) || (isInvalid && key === 'data') ? inHolder(value, key, depth + 1) : [];
      if (held.length > 0 || !(byField || WHOLE.test(key))) return held;
      const isSummary = typeof value === 'string' && (NOT_A_FIELD.test(key) || status === 404);
      return isSummary ? [] : inField(value, WHOLE.test(key) ? [] : dottedPath(key), depth);
    });
  }

  const fields = isInvalid && isFieldMap(problem, 0) ? inField(problem, [], 0) : [];
  return fields.some(({ path: [name] }) => name && !MESSAGE_LIST.test(name))
    ? fields
    : inHolder(problem, '', 0);
}

/** An error that names its own field. */
function asFieldError(error: unknown): FieldError[] {
  const members = { ...membersOf(membersOf(error).source), ...membersOf(error) };
  // RFC 7807's example has `name` and `reason`. Beside a `message`, `name` is the error's class.
  const names = `${PATH_NAMES}${members.reason ? ' name' : ''}`.split(' ');
  const name = names.find((name) => typeof members[name] === 'string' || Array.isArray(members[name]));
  const path = name && readPath(name, members[name]);
  const detail = messageOf(members);
  if (!path || detail === undefined) return [];
  // JSON Schema reports a missing or extra member on its parent. Ajv names the member in `params`.
  const { missingProperty, additionalProperty, unevaluatedProperty } = membersOf(members.params);
  const member = stringOf(missingProperty ?? additionalProperty ?? unevaluatedProperty);
  return [{ path: member === undefined ? path : [...path, member], detail }];
}

/** Reads the value under a field's name: its messages, or the fields inside it. */
function inField(value: unknown, path: string[], depth: number): FieldError[] {
  const detail = stringOf(value) ?? stringOf(membersOf(value).message);
  if (detail !== undefined) return [{ path, detail }];
  if (typeof value !== 'object' || depth >= MAX_DEPTH) return [];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => {
    if ((Array.isArray(value) && isMessage(inner)) || WHOLE.test(key)) return inField(inner, path, depth + 1);
    return path.length < MAX_DEPTH ? inField(inner, [...path, ...dottedPath(key)], depth + 1) : [];
  });
}

/**
 * Whether it holds only message lists by field, as in `{ qty: ['Too low'] }` or `[{}, { qty: ['Too low'] }]`.
 * If it has any other member, its lists may mean something else.
 */
function isFieldMap(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || depth >= MAX_DEPTH) return false;
  return Object.entries(value ?? {}).every(([key, inner]) => {
    // An error that names its own field, or a holder of errors by field, makes this an envelope.
    if (Array.isArray(value) && isMessage(inner)) return asFieldError(inner).length === 0;
    return !(BY_FIELD.test(key) && isObject(inner)) && isFieldMap(inner, depth + 1);
  });
}

function isMessage(entry: unknown): boolean {
  return typeof (membersOf(entry).message ?? entry) === 'string';
}

function messageOf(error: JsonObject): string | undefined {
  return MESSAGE_NAMES.split(' ')
    .map((name) => stringOf(error[name]))
    .find((text) => text !== undefined);
}

function readPath(name: string, value: unknown): string[] | undefined {
  if (typeof value === 'string')
    return name === 'pointer' || /^#?\//.test(value) ? pointerPath(value) : dottedPath(value);
  if (!Array.isArray(value) || value.some((segment) => typeof segment === 'object')) return undefined;
  // A `loc` starts with the part of the request that held the field.
  return value
    .map(String)
    .slice(name === 'loc' && /^(body|query|path|header|cookie)$/.test(value[0]) ? 1 : 0);
}

/** A JSON Pointer (RFC 6901), plain or as a percent-encoded fragment. */
function pointerPath(value: string): string[] {
  const pointer = value.replace(/^#(.*)/s, (_, rest) => quietly(() => decodeURIComponent(rest)) ?? rest);
  if (pointer === '') return [];
  return pointer
    .replace(/^\//, '')
    .split('/')
    .map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/**
 * `lines[0].qty`. A dot in brackets belongs to the name. For JSON that it cannot bind, ASP.NET Core
 * starts with `$`, and quotes odd names: `$['a.b']`.
 */
function dottedPath(value: string): string[] {
  return value
    .replace(/^\$(?!\w)/, '')
    .split(/\['?([^[\]]*?)'?\]|\./)
    .filter(Boolean);
}
