import { DecodeError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { StreamedCall, StreamOptions } from './streamed-call.js';

/** Text takes several times its size while it is gathered, so a limit that suits a whole body is too high. */
const MAX_ITEM_BYTES = 16 * 2 ** 20;

/** The limit for one event or line. Only the call's own `maxResponseBytes` can raise it. */
export function maxItemBytesOf({ call }: StreamedCall, options: StreamOptions): number {
  return options.maxResponseBytes ?? Math.min(call.settings.maxResponseBytes, MAX_ITEM_BYTES);
}

/** Whether `text` takes more than `maxBytes` in UTF-8, where one code unit takes at most three. */
export function isLongerThan(text: string, maxBytes: number): boolean {
  return (
    text.length * 3 > maxBytes && (text.length > maxBytes || new TextEncoder().encode(text).length > maxBytes)
  );
}

export function tooLong(what: 'an event' | 'a line', maxBytes: number): Failure {
  return new Failure(DecodeError, `got ${what} of more than ${maxBytes} bytes, the call's maxResponseBytes`);
}
