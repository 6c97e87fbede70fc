import { DecodeError, NetworkError, ProblemError, RequestError } from '../../../base/errors.js';
import { Failure } from '../../../base/failure.js';
import type { Call } from '../../../core/call/call.js';
import { createCall } from '../../../core/call/create-call.js';
import type { Guard } from '../../../core/call/guard.js';
import { runCall } from '../../../core/call/run.js';
import { send } from '../../../core/call/send.js';
import { errorOf, type Report, type Verdict } from '../../../core/outcome/report.js';
import type { HeaderChanges } from '../../../http/request/headers.js';
import type { ResponseHead } from '../../../http/transport.js';
import { isBusy } from '../../../policy/classify.js';
import { isGone } from '../../../policy/outcome.js';
import type { ClientSettings } from '../../options.js';
import { callTo, failureOf, headOf, utf8Bytes } from '../client.js';
import { IdleTimer } from '../part/idle.js';
import type { TusOptions } from '../upload-state.js';

/** The failure of one request, as a failure of its upload. */
export class FailedRequest extends Failure {
  /** The status that the server rejected it with. */
  readonly status: number | undefined;
  /** The upload's URL has no upload. */
  readonly isGone: boolean;
  readonly verdict: Verdict | undefined;
  readonly held: string | undefined;

  constructor(
    readonly error: RequestError,
    { failure, verdict, held }: Partial<Report> = {},
  ) {
    const { method, url, message } = error;
    const summary = failure ? `${method} ${url} ${failure.message}` : message.slice(0, -1);
    const { type, members } = failureOf(error, summary);
    super(type, `did not finish: ${summary}`, members);
    this.status = error instanceof ProblemError ? error.status : undefined;
    this.verdict = verdict && verdict.failure === failure ? { ...verdict, failure: this } : verdict;
    this.held = held;
    // tus lets a HEAD get a 403 for an upload that is gone.
    const saysGone = isGone(this.status ?? 0) || (method === 'HEAD' && this.status === 403);
    const { unauthorized, temporary } = verdict?.evidence ?? {};
    this.isGone = saysGone && method !== 'POST' && !unauthorized && !temporary;
  }
}

/**
 * Sends the three requests of tus 1.0 (https://tus.io/protocols/resumable-upload), as calls with no key and no
 * check. Each throws a `FailedRequest`, or a `Failure` for a response that is not from tus.
 */
export class TusClient {
  attempts = 0;

  constructor(
    readonly upload: Call<ClientSettings>,
    readonly guard: Guard | undefined,
  ) {}

  /** Resolves to the upload's `Location`, and the URL that it is relative to. */
  async create(path: string, size: number, metadata: TusOptions['metadata'] = {}): Promise<[string, string]> {
    const pairs = Object.entries(metadata).flatMap(([name, value]) => {
      if (value === undefined) return [];
      return value ? `${name} ${btoa(utf8Bytes(value))}` : name;
    });
    const headers = { 'upload-length': `${size}`, 'upload-metadata': pairs.join(',') || undefined };
    const settings = forTus(this.upload.settings, headers, { notApplied: true });
    // A second creation only leaves an unused upload behind, unless the file is empty: that finishes it.
    const result = await this.#send(createCall({ ...settings, safe: size > 0 }, 'POST', path));
    return [headerOf(result, 'Location', /./), result.url];
  }

  /** Resolves to how many of the `size` bytes the server has. */
  async askOffset(url: URL, size: number): Promise<number> {
    const result = await this.#send(this.#callTo('HEAD', url, {}));
    const offset = offsetOf(result);
    if (offset > size || Number(result.headers.get('upload-length') ?? size) !== size)
      throw new Failure(RequestError, `cannot resume: the server's upload is not of a body of ${size} bytes`);
    return offset;
  }

  /** Sends a chunk once, and resolves to the server's new offset. */
  async append(url: URL, offset: number, chunk: Blob, onProgress: (bytes: number) => void): Promise<number> {
    const { idleTimeout, onUploadProgress, signal, redirect = 'manual' } = this.upload.settings;
    // Without progress reports, a slow chunk looks like a stalled one. That only costs a resume.
    const idle = new IdleTimer(idleTimeout.ms);
    const headers = { 'upload-offset': `${offset}`, 'content-type': 'application/offset+octet-stream' };
    const call = this.#callTo('PATCH', url, headers, {
      body: chunk,
      redirect,
      signal: [...signal, idle],
      onUploadProgress:
        onUploadProgress &&
        ((sent) => {
          idle.restart();
          onProgress(sent.loaded);
        }),
    });
    idle.restart();
    const next = offsetOf(await this.#send(call).finally(() => idle.stop()));
    if (next > offset && next <= offset + chunk.size) return next;
    // As after a dropped connection, only a HEAD can tell what the server has.
    const message = `sent ${chunk.size} bytes from ${offset}, but got the offset ${next}`;
    const facts = { attempts: 1, outcome: 'unknown', key: undefined } as const;
    throw new FailedRequest(errorOf({ ...call, writes: false }, facts, new Failure(NetworkError, message)));
  }

  #callTo(method: string, url: URL, headers: HeaderChanges, changes?: Partial<ClientSettings>): Call {
    const leftOrigin = url.origin !== this.upload.url.origin;
    const settings = leftOrigin ? forOtherOrigin(this.upload.settings) : this.upload.settings;
    const { limit, when } = settings.retry;
    const retry = {
      // A chunk is never resent as it is, since the server may have taken part of it.
      limit: method === 'HEAD' ? limit : 0,
      when: (error: RequestError) => when?.(error) ?? isConflict(error),
    };
    const call = callTo({ ...forTus(settings, headers, retry), ...changes, safe: false }, method, url);
    // As after a redirect, this keeps out the headers of `auth` and of plugins.
    return { ...call, request: { ...call.request, leftOrigin } };
  }

  async #send(call: Call): Promise<ResponseHead> {
    let report: Report | undefined;
    try {
      return headOf(await runCall(call, async (sent) => (report = await send(sent, { guard: this.guard }))));
    } catch (error) {
      throw error instanceof RequestError ? new FailedRequest(error, report) : error;
    } finally {
      this.attempts += report?.attempts ?? 0;
    }
  }
}

function forTus(settings: ClientSettings, own: HeaderChanges, retry: object): ClientSettings {
  // A Content-Type from the client's headers would describe some other body.
  const headers = { ...settings.headers, 'tus-resumable': '1.0.0', 'content-type': undefined, ...own };
  return { ...settings, headers, retry: { ...settings.retry, ...retry }, as: 'bytes' };
}

function forOtherOrigin(settings: ClientSettings): ClientSettings {
  const { credentials, ...withoutCookies } = settings.init;
  const init = credentials === 'include' ? withoutCookies : settings.init;
  return { ...settings, baseUrl: undefined, query: undefined, defaultQuery: '', headers: {}, init };
}

/** In tus, a 409 means a wrong offset, and a 423 that an earlier request still holds the upload. Both are transient. */
function isConflict(error: RequestError): true | undefined {
  return (error instanceof ProblemError && isBusy(error.status)) || undefined;
}

function offsetOf(head: ResponseHead): number {
  return Number(headerOf(head, 'Upload-Offset', /^\d+$/));
}

function headerOf({ status, headers }: ResponseHead, name: string, pattern: RegExp): string {
  const value = headers.get(name) ?? '';
  if (pattern.test(value)) return value;
  throw new Failure(DecodeError, `got ${status} with no ${name}. Across origins, CORS must expose it`);
}
