import * as is from '../../base/checks.js';
import { DecodeError, ProblemError, type RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { ignore } from '../../base/quietly.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import { inBrowser } from '../../http/runtime.js';
import type { ResponseHead } from '../../http/transport.js';
import { settingsOf } from '../options.js';
import { type AnyClient, headOf } from './client.js';
import { reportProgress } from './part/progress.js';
import {
  endsAt,
  type FileRange,
  type FileVersion,
  firstPartOf,
  headersToResume,
  nextPartOf,
  versionOf,
} from './ranges.js';
import { isBreak } from './resumes.js';
import { Samples } from './samples.js';
import { StreamedCall, type StreamOptions } from './streamed-call.js';

/**
 * Streams a file, and resumes after a dropped connection or a stall. The stream has all of one version
 * of the file, or fails with a `RequestError`. `onDownloadProgress` counts across resumes.
 * @throws TypeError for a bad option, with nothing sent, and otherwise a `RequestError`.
 */
export async function download(
  api: AnyClient,
  path: string | URL,
  options: StreamOptions = {},
): Promise<ReadableStream<Uint8Array>> {
  const { onDownloadProgress = settingsOf(api).onDownloadProgress } = options;
  if (onDownloadProgress) is.check('onDownloadProgress', onDownloadProgress, is.callback);
  const source = new StreamedCall(api, path, { ...options, onDownloadProgress: ignore });
  if (source.call.request.headers.range)
    is.refuse("download sets Range itself. For a part, use as: 'stream'.");

  const file = new ResumableFile(source);
  await file.open().catch((error) => source.fail(error));
  return new ReadableStream(
    {
      async pull(controller) {
        const chunk = await file.read().catch((error) => source.fail(error));
        if (!chunk) return controller.close();
        controller.enqueue(chunk);
        if (onDownloadProgress)
          reportProgress(onDownloadProgress, file.offset, file.version.size, source.call.context);
      },
      cancel: () => source.close(),
    },
    { highWaterMark: 0 },
  );
}

/** Offsets count the bytes of the file itself, so it must not be compressed on the way. */
const UNCOMPRESSED = { 'accept-encoding': 'identity' };

class ResumableFile {
  /** How many bytes have been delivered. */
  offset = 0;
  version!: FileVersion;

  readonly #samples = new Samples();
  /** What is still to come on the current connection. */
  #part!: FileRange;
  #firstHeaders: HeaderChanges;

  constructor(readonly source: StreamedCall) {
    // A page may not set Accept-Encoding, but a browser asks for no compression along with a Range.
    this.#firstHeaders = inBrowser() && source.call.method === 'GET' ? { range: 'bytes=0-' } : UNCOMPRESSED;
  }

  async open(): Promise<void> {
    try {
      this.#begin(await this.source.open(this.#firstHeaders));
    } catch (error) {
      // An empty file has no range, and CORS may hide Content-Range.
      const isOverRange =
        error instanceof ProblemError ? error.status === 416 : (error as Failure).type === DecodeError;
      if (!this.#firstHeaders.range || !isOverRange) throw error;
      this.#firstHeaders = {};
      await this.open();
    }
  }

  /** The next bytes, or `undefined` at the end of the file. */
  async read(): Promise<Uint8Array | undefined> {
    for (;;) {
      try {
        return await this.#readConnection();
      } catch (error) {
        if (!isBreak(error)) throw error;
        if (this.offset === this.version.size || !(await this.#resume(error))) return undefined;
      }
    }
  }

  async #readConnection(): Promise<Uint8Array | undefined> {
    const { source } = this;
    const part = this.#part;
    for (let chunk = await source.read(); chunk; chunk = await source.read()) {
      const { start } = part;
      part.start += chunk.length;
      if (part.start > (part.end ?? Infinity))
        throw new Failure(DecodeError, 'got more bytes than its Content-Range');
      if (!this.#samples.agreeWith({ start, bytes: chunk }))
        throw this.#cannotResume('the bytes that came again are not the same');
      if (part.start <= this.offset) continue;

      const fresh = chunk.subarray(this.offset - start);
      this.#samples.add(fresh);
      this.offset = part.start;
      source.resumes.withoutProgress = 0;
      return fresh;
    }
    // A server may send less than it was asked for, and a browser may miss that a body is truncated. After a
    // part of a file of unknown size, only asking for more tells whether there is any.
    const fileEnd = this.version.size ?? (part.end === undefined ? this.offset : Infinity);
    if (part.start < fileEnd) throw source.truncationError('before the end of the file');
    return undefined;
  }

  /** Resolves to `false` if nothing was missing after all. */
  async #resume(broken: RequestError): Promise<boolean> {
    const { source, offset, version } = this;
    // No other method has ranges, and its next response may be another file.
    if (source.call.method !== 'GET') throw broken;
    if (offset === 0) {
      this.#begin(await source.reopen(broken, this.#firstHeaders));
      return true;
    }
    if (!version.validator)
      throw this.#cannotResume(
        'the response has no strong ETag, nor a Last-Modified that is a second old',
        broken,
      );
    try {
      const head = await source.reopen(broken, { ...UNCOMPRESSED, ...headersToResume(version, offset) });
      const part = nextPartOf(head, version, offset);
      if (typeof part === 'string') throw this.#cannotResume(part, broken);
      this.#part = part;
      version.size ??= part.size;
      return true;
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      if (endsAt(offset, version, headOf(error))) return false;
      throw error.status === 412 ? this.#cannotResume('the file has changed', broken) : error;
    }
  }

  #cannotResume(why: string, cause?: RequestError): Failure {
    const type = (cause?.constructor ?? DecodeError) as typeof RequestError;
    return new Failure(type, `stopped after ${this.offset} bytes and cannot resume: ${why}`, { cause });
  }

  #begin(head: ResponseHead): void {
    const part = firstPartOf(head);
    if (typeof part === 'string') throw new Failure(DecodeError, `got a ${head.status}, but ${part}`);
    this.version = versionOf(head);
    this.#part = part;
  }
}
