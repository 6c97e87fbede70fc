import { DecodeError, RequestError } from '../../../base/errors.js';
import { Failure } from '../../../base/failure.js';
import type { HeaderChanges } from '../../../http/request/headers.js';
import type { ResponseHead } from '../../../http/transport.js';
import type { TusOptions } from '../upload-state.js';
import { utf8Bytes } from '../utf8.js';

// The headers of tus 1.0, with its creation extension: https://tus.io/protocols/resumable-upload

/** A Content-Type from the client's headers would describe some other body. */
export const TUS_HEADERS: HeaderChanges = { 'tus-resumable': '1.0.0', 'content-type': undefined };

export function creationHeaders(size: number, metadata: TusOptions['metadata'] = {}): HeaderChanges {
  const pairs = Object.entries(metadata).flatMap(([name, value]) => {
    if (value === undefined) return [];
    return value ? `${name} ${btoa(utf8Bytes(value))}` : name;
  });
  return { ...TUS_HEADERS, 'upload-length': `${size}`, 'upload-metadata': pairs.join(',') || undefined };
}

export function chunkHeaders(offset: number): HeaderChanges {
  return { ...TUS_HEADERS, 'upload-offset': `${offset}`, 'content-type': 'application/offset+octet-stream' };
}

/** How many bytes the server has. @throws Failure if the response does not say. */
export function offsetOf({ status, header }: ResponseHead): number {
  const offset = header('upload-offset') ?? '';
  if (!/^\d+$/.test(offset)) throw missingHeader(status, 'Upload-Offset');
  return Number(offset);
}

/** Where to resume, by the response to a HEAD. @throws Failure if the server's upload has another size. */
export function resumeOffsetOf(head: ResponseHead, size: number): number {
  const offset = offsetOf(head);
  if (offset > size || Number(head.header('upload-length') ?? size) !== size)
    throw new Failure(RequestError, `cannot resume: the server's upload is not of a body of ${size} bytes`);
  return offset;
}

export function missingHeader(status: number, name: string): Failure {
  return new Failure(DecodeError, `got ${status} with no ${name}. Across origins, CORS must expose it`);
}
