import { membersOf, stringOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';

export interface FieldError {
  /** From the top of the request's body, such as `['lines', '0', 'qty']`. Empty for the whole body. */
  path: string[];
  detail: string;
}

/** Reads the validation shapes of RFC 9457, ASP.NET Core, Zalando and FastAPI, and skips all else. */
export function readFieldErrors(problem: unknown): FieldError[] {
  const { errors, violations, detail } = membersOf(problem);
  const listed = (list: unknown) => (Array.isArray(list) ? list.map(membersOf) : []);
  const found = [
    ...listed(errors).map((error) => ({ path: pointerPath(error.pointer), detail: error.detail })),
    ...Object.entries(membersOf(errors)).flatMap(([field, details]) => {
      // One path for all its details, or a long name with many would take quadratic time and memory.
      const path = dottedPath(field);
      return [details].flat().map((detail) => ({ path, detail }));
    }),
    ...listed(violations).map((error) => ({ path: dottedPath(error.field), detail: error.message })),
    ...listed(detail).map((error) => ({ path: locationPath(error.loc), detail: error.msg })),
  ];
  return found.filter((error): error is FieldError => !!error.path && typeof error.detail === 'string');
}

/** A JSON Pointer (RFC 6901), plain or as a percent-encoded fragment. */
function pointerPath(value: unknown): string[] | undefined {
  const pointer = stringOf(value)?.replace(
    /^#(.*)/s,
    (_, rest) => quietly(() => decodeURIComponent(rest)) ?? rest,
  );
  if (pointer === '') return [];
  return pointer
    ?.replace(/^\//, '')
    .split('/')
    .map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/**
 * `lines[0].qty`. A dot in brackets belongs to the name. Where the JSON itself would not bind, ASP.NET Core
 * starts with `$`, and quotes odd names: `$['a.b']`.
 */
function dottedPath(value: unknown): string[] | undefined {
  return stringOf(value)
    ?.replace(/^\$(?!\w)/, '')
    .split(/\['?([^[\]]*?)'?\]|\./)
    .filter(Boolean);
}

/** FastAPI's `loc`, which starts with the part of the request that held the field. */
function locationPath(value: unknown): string[] | undefined {
  if (!Array.isArray(value) || value.some((segment) => typeof segment === 'object')) return undefined;
  return value.map(String).slice(/^(body|query|path|header|cookie)$/.test(value[0]) ? 1 : 0);
}
