import { refuse } from '../../base/checks.js';
import { DecodeError, ProblemError, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Members } from '../../base/types.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import { isBusy, isTransient, type StatusAndHeaders } from '../../policy/classify.js';
import { isGone } from '../../policy/outcome.js';
import { utf8Bytes } from './utf8.js';

// The headers and statuses of tus 1.0, with its creation extension: https://tus.io/protocols/resumable-upload

/** A Content-Type that was set further out describes some other body. */
export const TUS_HEADERS: HeaderChanges = { 'tus-resumable': '1.0.0', 'content-type': undefined };

/** @throws TypeError that names the member at fault. */
export function creationHeaders(size: number, metadata: Members<string | undefined>): HeaderChanges {
  const pairs = Object.entries(metadata).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (!/^[!-~]+$/.test(name) || name.includes(','))
      refuse('A name in metadata must be ASCII, with no space or comma.');
    if (typeof value !== 'string') refuse(`metadata.${name} must be a string.`);
    return value ? `${name} ${btoa(utf8Bytes(value))}` : name;
  });
  return { ...TUS_HEADERS, 'upload-length': `${size}`, 'upload-metadata': pairs.join(',') || undefined };
}

export function chunkHeaders(offset: number): HeaderChanges {
  return { ...TUS_HEADERS, 'upload-offset': `${offset}`, 'content-type': 'application/offset+octet-stream' };
}

/** How many bytes the server says that it has. @throws Failure if it does not say. */
export function offsetOf({ status, header }: StatusAndHeaders): number {
  const offset = header('upload-offset') ?? '';
  if (!/^\d+$/.test(offset)) throw missingHeader(status, 'Upload-Offset');
  return Number(offset);
}

/** Where the answer to a HEAD says to go on. @throws Failure if it is about a body of another size. */
export function resumeOffsetOf(head: StatusAndHeaders, size: number): number {
  const offset = offsetOf(head);
  if (offset > size || Number(head.header('upload-length') ?? size) !== size)
    throw new Failure(RequestError, `cannot go on: the server's upload is not of a body of ${size} bytes`);
  return offset;
}

export function missingHeader(status: number, name: string): Failure {
  return new Failure(DecodeError, `got ${status} with no ${name}. Across origins, CORS must expose it`);
}

/** Whether a request to an upload's URL found no upload there. tus lets a HEAD say so with a 403. */
export function isForgotten(error: unknown): boolean {
  if (!(error instanceof ProblemError) || error.method === 'POST') return false;
  return isGone(error.status) || (error.method === 'HEAD' && error.status === 403 && !mayPass(error));
}

/** In tus, a 409 means a wrong offset, and a 423 that an earlier request still holds the upload. */
export function mayPass({ status, headers }: ProblemError): boolean {
  return isBusy(status) || isTransient(status, (name) => headers.get(name), Date.now());
}

export const FIRST_CHUNK_BYTES = 16 * 2 ** 20;

/** A 413 for a chunk this small is not about its size. */
const SMALLEST_CHUNK_BYTES = 2 ** 10;

/** A break may have other causes than size, so it shrinks the chunks no further than this. */
const SMALLEST_CHUNK_AFTER_BREAK_BYTES = 2 ** 18;

/** The size to try after a 413 for a chunk of `bytes`, or `undefined` if a smaller one would not help. */
export function sizeAfterRefusal(bytes: number): number | undefined {
  return bytes > SMALLEST_CHUNK_BYTES ? Math.ceil(bytes / 2) : undefined;
}

/**
 * The size to try after a break that left the server with nothing of a chunk of `bytes`. A proxy may hold
 * a chunk back until it is whole, and its 413 may be hidden by a reset or by CORS.
 */
export function sizeAfterBreak(bytes: number): number {
  return Math.max(Math.ceil(bytes / 4), SMALLEST_CHUNK_AFTER_BREAK_BYTES);
}
