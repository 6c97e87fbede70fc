import { isA, isBlob } from '../../base/bytes.js';
import * as is from '../../base/checks.js';
import { type Outcome, ProblemError, RequestError } from '../../base/errors.js';
import { Failure, failingAs } from '../../base/failure.js';
import { createLimits, within } from '../../base/limits.js';
import type { Members } from '../../base/types.js';
import type { Call } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import { applyOptions } from '../../core/options/settings.js';
import { errorOf } from '../../core/outcome/report.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import { savedUrl } from '../../http/request/url.js';
import { checkBlobSize } from '../../http/runtime.js';
import { type CallOptions, type ClientOptions, settingsOf } from '../options.js';
import { type AnyClient, failureOf, requesterOf, urlOnOrigin } from './client.js';
import { reportProgress } from './part/progress.js';
import { isBreak, Resumes } from './resumes.js';
import {
  creationHeaders,
  FIRST_CHUNK_BYTES,
  isForgotten,
  mayPass,
  sizeAfterBreak,
  sizeAfterRefusal,
} from './tus.js';
import { TusClient } from './tus-client.js';

/** `timeout` and `deadline` are for each request. `onUploadProgress` counts over the whole upload. */
export interface UploadOptions extends ClientOptions, Pick<CallOptions, 'params' | 'query'> {
  /** A Blob is read a slice at a time. Bytes are copied. */
  body: Blob | ArrayBuffer | ArrayBufferView;
  /** Sent as `Upload-Metadata`, such as `{ filename, filetype }`. */
  metadata?: Members<string | undefined> | undefined;
  /** The URL that `onStart` got for this same body, to go on with that upload. */
  from?: string | URL | undefined;
  /** Gets the URL of each new upload, and is awaited before its first byte. */
  onStart?: ((url: string) => unknown) | undefined;
}

const BODY: is.Rule = [
  'a Blob or bytes',
  (body) => isBlob(body) || isA('ArrayBuffer', body) || ArrayBuffer.isView(body),
];

/** A call's options that contradict what tus sends and reads. */
const NOT_FOR_UPLOADS = ['json', 'form', 'as', 'schema', 'intent', 'idempotencyKey'] as const;

/**
 * Sends a Blob or bytes by tus 1.0, and goes on from the server's offset after a cut or a stall. An upload
 * that the server has forgotten starts again.
 * @throws TypeError for a bad option, with nothing sent, and otherwise a `RequestError`. Its outcome is
 * `'unknown'` if the last byte may have arrived.
 */
export async function upload(
  api: AnyClient,
  path: string | URL,
  options: UploadOptions,
): Promise<{ url: string }> {
  is.check('options', options, is.object);
  const { body, metadata, from, onStart } = options;
  is.check('body', body, BODY);
  is.checkAll('', { metadata, from, onStart }, { metadata: is.object, from: is.url, onStart: is.callback });
  for (const name of NOT_FOR_UPLOADS) {
    if ((options as CallOptions)[name] !== undefined) is.refuse(`${name} is not an option of upload.`);
  }
  return { url: savedUrl(await new Upload(api, path, options).run()) };
}

const onStartFailure = failingAs(RequestError, 'sent no bytes, because onStart threw');

class Upload {
  /** What was asked for. It is never sent itself. */
  readonly #call: Call;
  readonly #tus: TusClient;
  readonly #resumes: Resumes;
  readonly #path: string;
  readonly #body: Blob;
  readonly #creationHeaders: HeaderChanges;
  readonly #from: UploadOptions['from'];
  readonly #onStart: UploadOptions['onStart'];
  #chunkBytes = FIRST_CHUNK_BYTES;
  #reportedBytes = 0;
  #outcome: Outcome = 'not-applied';

  constructor(
    api: AnyClient,
    path: string | URL,
    { body, metadata = {}, from, onStart, ...rest }: UploadOptions,
  ) {
    this.#call = createCall(applyOptions(settingsOf(api), rest), 'POST', path);
    this.#tus = new TusClient(requesterOf(api), this.#call, rest);
    this.#resumes = new Resumes(this.#call, { ...this.#call.limits, endsAt: Infinity });
    this.#path = `${path}`;
    this.#body = isBlob(body) ? body : new Blob([body as BlobPart]);
    this.#creationHeaders = creationHeaders(this.#body.size, metadata);
    this.#from = from;
    this.#onStart = onStart;
  }

  /** Resolves to the URL of the finished upload. */
  async run(): Promise<URL> {
    await checkBlobSize(this.#body);
    for (let restarts = 0; ; restarts++) {
      try {
        return await (this.#from && restarts === 0 ? this.#goOn(`${this.#from}`) : this.#start());
      } catch (error) {
        if (!isForgotten(error) || restarts > this.#call.settings.retry.limit) throw this.#errorOf(error);
      }
    }
  }

  async #start(): Promise<URL> {
    const { signal, deadline } = this.#call.settings;
    const url = await this.#tus.create(this.#path, this.#creationHeaders);
    if (this.#body.size === 0) this.#outcome = 'applied';
    const started = (async () => this.#onStart?.(savedUrl(url)))();
    await within(createLimits(signal, 'deadline', deadline), started, onStartFailure);
    this.#reportedBytes = 0;
    return this.#sendFrom(url, 0);
  }

  async #goOn(from: string): Promise<URL> {
    // Whoever began the upload may have finished it.
    this.#outcome = 'unknown';
    const url = urlOnOrigin(this.#call.url.origin, from, this.#call.url.href);
    const offset = await this.#tus.askOffset(url, this.#body.size);
    this.#outcome = 'not-applied';
    return this.#sendFrom(url, offset);
  }

  async #sendFrom(url: URL, offset: number): Promise<URL> {
    const { size } = this.#body;
    // A server that keeps losing what it had makes no progress by taking it again.
    let furthest = offset;
    while (offset < size) {
      const start = offset;
      const end = Math.min(size, start + this.#chunkBytes);
      let broken: RequestError | undefined;
      try {
        offset = await this.#sendChunk(url, start, end);
      } catch (error) {
        broken = this.#mend(error, end - start);
        // A server that names a wait is asked nothing before then. If it did take bytes, a 409 will say so.
        if (askedMsOf(broken) === undefined) offset = await this.#tus.askOffset(url, size);
      }
      if (offset > furthest) this.#resumes.recordProgress();
      furthest = Math.max(furthest, offset);
      if (!broken || offset === size) continue;
      if (isBreak(broken) && offset === start)
        this.#chunkBytes = Math.min(this.#chunkBytes, sizeAfterBreak(end - start));
      await this.#resumes.wait(broken, {
        askedMs: askedMsOf(broken),
        timeLeftMs: this.#call.settings.deadline,
      });
    }
    this.#report(size);
    return url;
  }

  /** Resolves to the server's new offset, which is past `start`. */
  async #sendChunk(url: URL, start: number, end: number): Promise<number> {
    const before = this.#outcome;
    if (end === this.#body.size) this.#outcome = 'unknown';
    try {
      return await this.#tus.append(url, start, this.#body.slice(start, end), ({ loaded }) =>
        this.#report(start + loaded),
      );
    } catch (error) {
      const wasRefused = error instanceof ProblemError && error.status < 500;
      if (wasRefused || (error instanceof RequestError && error.attempts === 0)) this.#outcome = before;
      throw error;
    }
  }

  /**
   * Takes in the failure of a chunk of `bytes`. Gives the error to resume after, or `undefined` for a 413,
   * which a smaller chunk mends at once.
   * @throws `error` if the upload cannot go on.
   */
  #mend(error: unknown, bytes: number): RequestError | undefined {
    const smaller = error instanceof ProblemError && error.status === 413 && sizeAfterRefusal(bytes);
    if (smaller) {
      this.#chunkBytes = smaller;
      return undefined;
    }
    if (isBreak(error) && this.#resumes.allows(error, true)) return error;
    if (error instanceof ProblemError && this.#resumes.allows(error, mayPass(error))) return error;
    throw error;
  }

  /** Bytes that are sent a second time are not counted again. */
  #report(bytes: number): void {
    const { onUploadProgress } = this.#call.settings;
    if (!onUploadProgress || bytes <= this.#reportedBytes) return;
    this.#reportedBytes = bytes;
    reportProgress(onUploadProgress, bytes, this.#body.size, this.#call.context);
  }

  /** What went wrong, as an error of the whole upload. */
  #errorOf(error: unknown): unknown {
    const failure =
      error instanceof RequestError
        ? failureOf(error, `did not finish: ${error.message.slice(0, -1)}`)
        : error;
    if (!(failure instanceof Failure)) return error;
    return errorOf(
      this.#call,
      { attempts: this.#tus.attempts, outcome: this.#outcome, key: undefined },
      failure,
    );
  }
}

function askedMsOf(error: RequestError | undefined): number | undefined {
  return error instanceof ProblemError ? error.retryAfter : undefined;
}
