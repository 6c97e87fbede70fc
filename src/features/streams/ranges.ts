import type { HeaderChanges } from '../../http/request/headers.js';
import { parseUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { sizeOf } from './part/progress.js';

// Whether a response may be joined to the bytes that a download already has (RFC 9110 §13.1.5, §14, §15.3.7.3).

/** One version of a file, in one encoding. */
export interface FileVersion {
  /** A validator says nothing across resources. Mirrors and signed URLs differ in host and query alone. */
  readonly path: string | undefined;
  /** Strong or weak. */
  readonly etag: string | null;
  /** The header that changes whenever any byte does, and its value. */
  readonly validator: readonly [name: 'etag' | 'last-modified', value: string] | undefined;
  /** Empty for none. */
  readonly encoding: string;
  /** A later part may be the first to state it. */
  size: number | undefined;
}

/** Where the body of a response is in the file. */
export interface FileRange {
  start: number;
  /** Exclusive. Absent if the body runs to the end of the file. */
  readonly end?: number;
  /** Of the whole file. */
  readonly size: number | undefined;
}

export function versionOf(head: ResponseHead): FileVersion {
  const { status, url, header } = head;
  const encoding = (header('content-encoding') ?? '').toLowerCase().replace(/^identity$/, '');
  // Content-Range counts encoded bytes, and we count decoded ones.
  const statedSize = encoding ? undefined : contentRangeOf(head)?.size;
  return {
    path: parseUrl(url)?.pathname,
    etag: header('etag'),
    validator: strongValidatorOf(head),
    encoding,
    size: statedSize ?? (status === 206 ? undefined : sizeOf(head)),
  };
}

/** A date will do if the file could not change again within that second. */
function strongValidatorOf({ header }: ResponseHead): FileVersion['validator'] {
  const etag = header('etag');
  if (etag && !/^w\//i.test(etag)) return ['etag', etag];
  const modified = header('last-modified') ?? '';
  const ageMs = Date.parse(header('date') ?? '') - Date.parse(modified);
  return ageMs >= 1000 ? ['last-modified', modified] : undefined;
}

/** Asks for the rest. We count decoded bytes, so an encoded file can only be asked for whole. */
export function headersToResume({ etag, validator, encoding }: FileVersion, offset: number): HeaderChanges {
  if (encoding || !validator) return {};
  const [name, value] = validator;
  // If-Range may hold neither a weak ETag nor, where there is an ETag, a date.
  const condition = etag && name === 'last-modified' ? 'if-unmodified-since' : 'if-range';
  return { range: `bytes=${offset}-`, [condition]: value };
}

/** The part that a first response holds, or the reason why it is not the start of a file. */
export function firstPartOf(head: ResponseHead): FileRange | string {
  const part = partFrom(head, 0);
  // Its end could be found only by resuming, which not every file allows.
  const isOpenEnded = head.status === 206 && versionOf(head).size === undefined;
  return typeof part !== 'string' && isOpenEnded ? 'its Content-Range has no size' : part;
}

/** The part that a response adds to `offset` bytes of `file`, or the reason why the two must not be joined. */
export function nextPartOf(head: ResponseHead, file: FileVersion, offset: number): FileRange | string {
  const { path, encoding, size } = versionOf(head);
  if (path !== file.path) return 'it is now redirected to another file';
  if (encoding !== file.encoding) return 'the rest came in another encoding';
  // This also catches a server that serves ranges and ignores the condition.
  if (!isSameVersion(head, file)) return 'the file has changed';
  if (size !== undefined && size !== (file.size ?? size)) return 'the size of the file has changed';
  return head.status === 206 || head.status === 200
    ? partFrom(head, offset)
    : `the server responded ${head.status}`;
}

function isSameVersion({ status, header }: ResponseHead, { etag, validator }: FileVersion): boolean {
  if (!validator || (etag && header('etag') !== etag)) return false;
  const [name, value] = validator;
  // A 206 must repeat the ETag, but may leave out the date.
  return header(name) === value || (status === 206 && header(name) === null);
}

const WRONG_RANGE = 'its Content-Range is not the one that was asked for';

/** Anything but a 206 ignores Range, and so must begin where the file does. */
function partFrom(head: ResponseHead, offset: number): FileRange | string {
  const { encoding, size } = versionOf(head);
  const range = contentRangeOf(head);
  // A first response's range may count rows. After we have asked for bytes, one that we cannot read may be a slice.
  const mayBeSlice = range ? range.start > 0 : offset > 0 && head.header('content-range') !== null;
  if (head.status !== 206) return mayBeSlice ? WRONG_RANGE : { start: 0, size };
  if (encoding) return 'a part came compressed';
  if (range?.start !== offset) return WRONG_RANGE;
  const length = range.end - range.start;
  const isSound = length > 0 && range.end <= (size ?? Infinity) && (sizeOf(head) ?? length) === length;
  return isSound ? range : WRONG_RANGE;
}

function contentRangeOf({ header }: ResponseHead): Required<FileRange> | undefined {
  const match = /^bytes[ =]+(\d+)-(\d+)\/(?:(\d+)|\*)$/i.exec(header('content-range') ?? '');
  if (!match) return undefined;
  const [, first, last, size] = match;
  return { start: Number(first), end: Number(last) + 1, size: size ? Number(size) : undefined };
}

/** Whether a 416 says that the file ends just where we asked it to resume. */
export function endsAt(offset: number, file: FileVersion, { status, header }: ResponseHead): boolean {
  const [name = 'etag', value] = file.validator ?? [];
  const isSame = file.size === undefined && (header(name) ?? value) === value;
  return status === 416 && isSame && header('content-range') === `bytes */${offset}`;
}
