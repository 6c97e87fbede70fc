import { z } from 'zod';
import { Problem } from './problems.js';

const MAX_PAGE_SIZE = 100;

/** Short text that PostgreSQL can store, which rules out NUL. */
export const label = z
  .string()
  .min(1)
  .max(255)
  .refine((text) => !text.includes('\0'), 'Must not contain a NUL character');

/** The `limit` parameter. As in most APIs, too large a value is clamped rather than refused. */
export const pageSize = z.coerce
  .number()
  .int()
  .positive()
  .default(20)
  .transform((limit) => Math.min(limit, MAX_PAGE_SIZE));

/** Parses `value`, or throws a 422 problem that points at each bad field. */
export function validate(schema, value) {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const errors = result.error.issues.map(({ path, message }) => ({
    pointer: ['#', ...path].join('/'),
    detail: message,
  }));
  throw new Problem('validation', { errors });
}

/** Reads a JSON body, or throws a 400 or 415 problem. */
export function readJson(c) {
  return readBody(c, 'application/json', () => c.req.json());
}

/** Reads a multipart body into an object, or throws a 400 or 415 problem. */
export function readForm(c) {
  return readBody(c, 'multipart/form-data', () => c.req.parseBody());
}

async function readBody(c, mediaType, read) {
  if (c.req.header('Content-Type')?.split(';')[0].trim().toLowerCase() !== mediaType) {
    throw new Problem('unsupported-media-type', { detail: `Send ${mediaType}.` });
  }
  try {
    return await read();
  } catch {
    throw new Problem('malformed-body', { detail: `The body is not complete, valid ${mediaType}.` });
  }
}

/** The request's Idempotency-Key, sent bare or as an RFC 9651 string, or undefined if it has none. */
export function readIdempotencyKey(c) {
  const header = c.req.header('Idempotency-Key');
  if (header === undefined) return undefined;
  const quoted = /^"((?:[^"\\]|\\["\\])*)"$/.exec(header);
  const key = quoted ? quoted[1].replace(/\\(.)/g, '$1') : header;
  if (!/^[ -~]{1,255}$/.test(key)) throw new Problem('malformed-idempotency-key');
  return key;
}
