import type { Bytes } from '../../base/bytes.js';
import { DecodeError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { quietly } from '../../base/quietly.js';
import type { ResponseHead } from '../transport.js';

type Labelled = Pick<ResponseHead, 'header'>;

export interface DecodeOptions {
  /** Anything but `'bytes'`, `'blob'` and `'text'` means JSON. */
  readonly as?: string | undefined;
  readonly parseJson: (text: string) => unknown;
}

/** Turns a successful body into what `as` asks for. Empties `chunks`. */
export function decodeBody(chunks: Uint8Array[], head: Labelled, { as, parseJson }: DecodeOptions): unknown {
  switch (as) {
    case 'bytes':
      return joinChunks(chunks);
    case 'blob':
      return new Blob([joinChunks(chunks)], { type: contentTypeOf(head) });
    case 'text':
      return decodeText(chunks, head);
    default:
      return decodeJson(decodeText(chunks, head), head, parseJson);
  }
}

/** Empties `chunks`. */
export function decodeText(chunks: Uint8Array[], head: Labelled): string {
  return decoderFor(head).decode(chunks.length === 1 ? chunks.pop() : joinChunks(chunks));
}

/** A charset that the runtime does not know counts as none, as it does in a browser. */
export function decoderFor(head: Labelled): TextDecoder {
  const charset = /;\s*charset\s*=\s*["']?([\w.:-]+)/i.exec(contentTypeOf(head))?.[1];
  return quietly(() => new TextDecoder(charset)) ?? new TextDecoder();
}

/** Takes the chunks out of the array, so that a large body is not held twice while it is parsed. */
export function joinChunks(chunks: Uint8Array[]): Bytes {
  const bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks.splice(0)) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

function decodeJson(text: string, head: Labelled, parseJson: DecodeOptions['parseJson']): unknown {
  if (!/\S/.test(text)) return undefined;
  try {
    const data = parseJson(text);
    // Digits with no JSON content type may be an id or a version. Parsing would round or shorten them.
    const changed =
      typeof data === 'number' && `${data}` !== text.trim() && !mediaTypeOf(head).includes('json');
    return changed ? text : data;
  } catch (cause) {
    const type = mediaTypeOf(head);
    // An HTML page, such as a captive portal's, is an error under any content type.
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

export function mediaTypeOf(head: Labelled): string {
  return essenceOf(contentTypeOf(head));
}

const essenceOf = (type: string): string => type.replace(/;.*/, '').trim().toLowerCase();

/**
 * Proxies add a second Content-Type. As in the Fetch standard, the last one counts, and keeps the
 * parameters of an earlier one of the same type if it has none.
 */
function contentTypeOf(head: Labelled): string {
  const given = head.header('content-type') ?? '';
  if (!given.includes(',')) return given.includes('/') ? given.trim() : '';
  const types = given.match(/(?:"[^"]*"|[^,])+/g) ?? [];
  return types.reduce((kept, type) => {
    const addsNothing = !type.includes('/') || type.trim().toLowerCase() === essenceOf(kept);
    return addsNothing ? kept : type.trim();
  }, '');
}
