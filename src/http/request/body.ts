import { isA, isBlob, viewBytes } from '../../base/bytes.js';
import { refuse } from '../../base/checks.js';
import { quietly } from '../../base/quietly.js';
import type { Payload } from '../transport.js';
import { type ArrayFormat, encodeFields, type Fields } from './fields.js';
import { type FormParts, splitForm } from './multipart.js';

export interface BodyOptions {
  readonly json?: unknown;
  readonly form?: Fields | undefined;
  readonly body?: unknown;
  readonly arrayFormat?: ArrayFormat | undefined;
  readonly stringifyJson: (value: unknown) => unknown;
}

export interface FrozenBody {
  payload?: Payload;
  /** The Content-Type, unless the caller sets one. */
  type?: string;
  /** A multipart form becomes a payload once its boundary is chosen. */
  form?: FormParts;
}

export const JSON_TYPE = 'application/json';
const FORM_TYPE = 'application/x-www-form-urlencoded;charset=UTF-8';

/**
 * Takes a copy of the body, so that the caller's later changes do not affect a retry.
 * @throws TypeError that names `json`, `form` or `body`.
 */
export function freezeBody({ json, form, body, arrayFormat, stringifyJson }: BodyOptions): FrozenBody {
  const given = [json !== undefined && 'json', form && 'form', body !== undefined && body !== null && 'body'];
  const [first, second] = given.filter(Boolean);
  if (second) refuse(`${first} and ${second} cannot both be set.`);
  if (form) return { payload: encodeFields('form', form, arrayFormat), type: FORM_TYPE };
  if (json !== undefined) return { payload: encodeJson(json, stringifyJson), type: JSON_TYPE };
  if (body === undefined || body === null) return {};
  if (typeof body === 'string') return { payload: body, type: 'text/plain;charset=UTF-8' };
  if (isA('URLSearchParams', body)) return { payload: `${body}`, type: FORM_TYPE };
  if (isA('FormData', body)) return { form: splitForm(body) };
  if (isBlob(body)) return { payload: body, type: body.type || undefined };
  if (isA('ArrayBuffer', body) || ArrayBuffer.isView(body)) return { payload: viewBytes(body).slice() };
  if (!isStream(body) || (body as ReadableStream).locked) {
    refuse(
      'body must be text, bytes, a Blob, FormData or an unread stream. For an object, use json or form.',
    );
  }
  return { payload: body };
}

/** @throws TypeError if `json` cannot be serialised, or if serialising it would lose data. */
export function encodeJson(json: unknown, stringifyJson: BodyOptions['stringifyJson']): string {
  // The serialiser's own error is dropped, since it may quote the body.
  const text = quietly(() => stringifyJson(json));
  if (typeof text !== 'string')
    refuse('json cannot be serialised. Look for a cycle, or set stringifyJson for a BigInt.');
  if (stringifyJson === JSON.stringify) refuseOpaque(json);
  return text;
}

/** The classes whose content `JSON.stringify` cannot see. */
const OPAQUE =
  /^(Blob|File|FileList|FormData|ArrayBuffer|Map|Set|URLSearchParams|Headers|Promise|ReadableStream)$/;

/** `json` has been serialised, so it has no cycle. A replacer would make that several times slower. */
function refuseOpaque(json: unknown): void {
  const pending = [json];
  while (pending.length > 0) {
    const value = pending.pop() as { toJSON?: unknown; [Symbol.toStringTag]?: string } | null;
    if (typeof value !== 'object' || !value || typeof value.toJSON === 'function') continue;
    const type = value[Symbol.toStringTag];
    if (type && OPAQUE.test(type)) {
      refuse(
        `json holds a value of type ${type}, which would be sent as {}. Use an array or a plain object. For a file, put FormData in body.`,
      );
    }
    const members = Array.isArray(value) ? value : Object.values(value);
    for (const member of members) if (typeof member === 'object') pending.push(member);
  }
}

export function isStream(body: unknown): body is ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> {
  return typeof body === 'object' && (isA('ReadableStream', body) || Symbol.asyncIterator in Object(body));
}
