import { sizeOf } from '../../core/progress.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import { parseUrl } from '../../http/request/url.js';
import type { AnswerHead } from '../../policy/classify.js';

// Whether an answer may be joined to the bytes that a download already has (RFC 9110 §13.1.5, §14, §15.3.7.3).

interface Head extends AnswerHead {
  readonly url: string;
}

/** One version of a file, in one encoding. */
export interface FileVersion {
  /** A validator says nothing across resources. Mirrors and signed URLs differ in host and query alone. */
  readonly path: string | undefined;
  /** The header that changes whenever any byte does, and its value. */
  readonly validator: readonly [name: string, value: string] | undefined;
  /** Empty for none. */
  readonly encoding: string;
  readonly size: number | undefined;
}

/** Where the body of an answer lies in the file. */
export interface Part {
  readonly start: number;
  /** Exclusive. Absent if the body runs to the end of the file. */
  readonly end?: number;
  /** Of the whole file. */
  readonly size: number | undefined;
}

export function versionOf(head: Head): FileVersion {
  const { status, url, header } = head;
  const encoding = (header('content-encoding') ?? '').toLowerCase().replace(/^identity$/, '');
  const size = status === 206 ? rangeOf(head)?.size : sizeOf(head);
  return { path: parseUrl(url)?.pathname, validator: strongValidatorOf(head), encoding, size };
}

/** A date will do only without an ETag, and if the file could not change again within that second. */
function strongValidatorOf({ header }: Head): FileVersion['validator'] {
  const etag = header('etag');
  if (etag) return /^w\//i.test(etag) ? undefined : ['etag', etag];
  const modified = header('last-modified') ?? '';
  const ageMs = Date.parse(header('date') ?? '') - Date.parse(modified);
  return ageMs >= 1000 ? ['last-modified', modified] : undefined;
}

/** Asks for the rest. We count decoded bytes, so an encoded file can only be asked for whole. */
export function headersToResume({ validator, encoding }: FileVersion, offset: number): HeaderChanges {
  return encoding ? {} : { range: `bytes=${offset}-`, 'if-range': validator?.[1] };
}

/** The part that a first answer holds, or the reason why it is not the start of a file. */
export function firstPartOf(head: Head): Part | string {
  return head.status === 206 ? partFrom(head, 0) : { start: 0, size: sizeOf(head) };
}

/** The part that an answer adds to `offset` bytes of `file`, or the reason why the two must not be joined. */
export function nextPartOf(head: Head, file: FileVersion, offset: number): Part | string {
  const { path, encoding, size } = versionOf(head);
  if (path !== file.path) return 'it is now redirected to another file';
  if (encoding !== file.encoding) return 'the rest came in another encoding';
  // This also catches a server that serves ranges and ignores If-Range.
  if (!file.validator || head.header(file.validator[0]) !== file.validator[1]) return 'the file has changed';
  if (size !== undefined && size !== (file.size ?? size)) return 'the size of the file has changed';
  if (head.status === 206) return partFrom(head, offset);
  // The server ignored Range. It is the same file, so what we have of it can be skipped.
  return head.status === 200 ? { start: 0, size } : `the server answered ${head.status}`;
}

function partFrom(head: Head, offset: number): Part | string {
  const range = rangeOf(head);
  if (versionOf(head).encoding) return 'a part came compressed';
  return range?.start === offset ? range : 'its Content-Range is not the one that was asked for';
}

/** `undefined` if Content-Range is missing, or contradicts itself or Content-Length. */
function rangeOf(head: Head): Part | undefined {
  const [, first, last, total] =
    /^bytes[ =]+(\d+)-(\d+)\/(\d+)$/i.exec(head.header('content-range') ?? '') ?? [];
  const [start, end, size] = [Number(first), Number(last) + 1, Number(total)];
  const isSound = start < end && end <= size && (sizeOf(head) ?? end - start) === end - start;
  return isSound ? { start, end, size } : undefined;
}

/** Whether a 416 says that the file ends just where we asked it to go on. */
export function endsAt(offset: number, file: FileVersion, { status, header }: AnswerHead): boolean {
  const [name = 'etag', value] = file.validator ?? [];
  const isSame = file.size === undefined && (header(name) ?? value) === value;
  return status === 416 && isSame && header('content-range') === `bytes */${offset}`;
}
