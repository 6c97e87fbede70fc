import { DecodeError } from '../../base/errors.js';
import { blame, Failure } from '../../base/failure.js';
import { type Limits, within } from '../../base/limits.js';
import type { Schema } from '../../base/schema.js';
import type { Settings } from '../../core/settings.js';
import type { ResponseHead } from '../transport.js';

const utf8 = new TextDecoder();

/** Turns a successful body into what `as` asks for. Empties `chunks`. */
export function decodeBody(chunks: Uint8Array[], head: ResponseHead, settings: Settings): unknown {
  switch (settings.as) {
    case 'bytes':
      return joinChunks(chunks);
    case 'blob':
      return new Blob([joinChunks(chunks)], { type: head.header('content-type') ?? '' });
    case 'text':
      return decodeText(chunks);
    default:
      return decodeJson(decodeText(chunks), head, settings);
  }
}

export function decodeText(chunks: Uint8Array[]): string {
  return utf8.decode(joinChunks(chunks));
}

/** Takes the chunks out of the array, so that a large body is not held twice while it is parsed. */
function joinChunks(chunks: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks.splice(0)) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

function decodeJson(text: string, head: ResponseHead, { parseJson }: Settings): unknown {
  if (!/\S/.test(text)) return undefined;
  try {
    return parseJson(text);
  } catch (cause) {
    const type = mediaTypeOf(head);
    // A portal's page is no success, whatever it is labelled.
    const html = type.includes('html') || /^\s*<(!doctype html|html)/i.test(text);
    if (type === 'text/plain' && !html) return text;
    const failure = new Failure(
      DecodeError,
      `got ${type || 'a body with no content type'} that is not JSON`,
      { cause },
    );
    throw Object.assign(failure, { html });
  }
}

export function mediaTypeOf(head: ResponseHead): string {
  return (head.header('content-type') ?? '').replace(/;.*/, '').trim().toLowerCase();
}

const blameSchema = blame(DecodeError, 'got data on which the schema threw');

export async function validate(schema: Schema, data: unknown, limits: Limits): Promise<unknown> {
  try {
    const pending = schema['~standard'].validate(data);
    // Not `instanceof`: another realm's promise would be taken for a result with no issues.
    const result = 'then' in pending ? await within(limits, pending) : pending;
    if (!result.issues) return result.value;
    // The path alone is shown, since an issue's message may quote the data.
    const path = result.issues[0]?.path
      ?.map((step) => String(typeof step === 'object' ? step.key : step))
      .join('.');
    throw new Failure(DecodeError, `got data that fails the schema at ${path || 'its root'}`, {
      cause: result.issues,
    });
  } catch (cause) {
    // The body parsed, so it is no portal's page, whatever its label.
    throw Object.assign(blameSchema(cause), { html: false });
  }
}
