import { DecodeError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';

/** Whether `text` takes more than `maxBytes` in UTF-8, where one code unit takes at most three. */
export function isLongerThan(text: string, maxBytes: number): boolean {
  return (
    text.length * 3 > maxBytes && (text.length > maxBytes || new TextEncoder().encode(text).length > maxBytes)
  );
}

export function tooLong(what: 'an event' | 'a line', maxBytes: number): Failure {
  return new Failure(DecodeError, `got ${what} of more than maxResponseBytes (${maxBytes})`);
}
