import { NetworkError, ProblemError, RequestError } from '../../../base/errors.js';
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
import { asPath, failureOf, headOf } from '../client.js';
import { IdleTimer } from '../part/idle.js';
import { chunkHeaders, offsetOf, resumeOffsetOf, TUS_HEADERS } from './headers.js';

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

/** Sends the three requests of tus, as calls with no key and no check. Each throws a `FailedRequest`. */
export class TusClient {
  attempts = 0;

  readonly #upload: Call<ClientSettings>;
  readonly #guard: Guard | undefined;

  constructor(upload: Call<ClientSettings>, guard: Guard | undefined) {
    this.#upload = upload;
    this.#guard = guard;
  }

  /** A second creation only leaves an unused upload behind, unless creating it also finishes it. */
  create(path: string, headers: HeaderChanges, finishes: boolean): Promise<ResponseHead> {
    const { settings } = this.#upload;
    const own = {
      headers: { ...settings.headers, ...headers },
      retry: { ...settings.retry, notApplied: true },
    };
    return this.#send(createCall({ ...settings, ...own, as: 'bytes', safe: !finishes }, 'POST', path));
  }

  /** Resolves to how many of the `size` bytes the server has. */
  async askOffset(url: URL, size: number): Promise<number> {
    return resumeOffsetOf(await this.#send(this.#callTo('HEAD', url, TUS_HEADERS)), size);
  }

  /** Sends a chunk once, and resolves to the server's new offset. */
  async append(url: URL, offset: number, chunk: Blob, onProgress: (bytes: number) => void): Promise<number> {
    const { idleTimeout, onUploadProgress, signal, redirect = 'manual' } = this.#upload.settings;
    // Without progress reports, a slow chunk looks like a stalled one. That only costs a resume.
    const idle = new IdleTimer(idleTimeout.ms);
    const call = this.#callTo('PATCH', url, chunkHeaders(offset), {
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
    const failure = new Failure(
      NetworkError,
      `sent ${chunk.size} bytes from ${offset}, but got the offset ${next}`,
    );
    const facts = { attempts: 1, outcome: 'unknown', key: undefined } as const;
    throw new FailedRequest(errorOf({ ...call, writes: false }, facts, failure));
  }

  #callTo(method: string, url: URL, headers: HeaderChanges, changes?: Partial<ClientSettings>): Call {
    const leftOrigin = url.origin !== this.#upload.url.origin;
    const settings = leftOrigin ? forOtherOrigin(this.#upload.settings) : this.#upload.settings;
    const { limit, when } = settings.retry;
    const retry = {
      ...settings.retry,
      // A chunk is never resent as it is, since the server may have taken part of it.
      limit: method === 'HEAD' ? limit : 0,
      when: (error: RequestError) => when?.(error) ?? isConflict(error),
    };
    const own = { headers: { ...settings.headers, ...headers }, retry, params: undefined };
    const call = createCall(
      { ...settings, ...own, ...changes, as: 'bytes', safe: false },
      method,
      asPath(url),
    );
    // As after a redirect, this keeps out the headers of `auth` and of plugins.
    return { ...call, request: { ...call.request, leftOrigin } };
  }

  async #send(call: Call): Promise<ResponseHead> {
    let report: Report | undefined;
    try {
      return headOf(await runCall(call, async (sent) => (report = await send(sent, { guard: this.#guard }))));
    } catch (error) {
      throw error instanceof RequestError ? new FailedRequest(error, report) : error;
    } finally {
      this.attempts += report?.attempts ?? 0;
    }
  }
}

/** In tus, a 409 means a wrong offset, and a 423 that an earlier request still holds the upload. Both are transient. */
function isConflict(error: RequestError): true | undefined {
  return (error instanceof ProblemError && isBusy(error.status)) || undefined;
}

function forOtherOrigin(settings: ClientSettings): ClientSettings {
  const { credentials, ...init } = settings.init;
  const withoutCookies = credentials === 'include' ? init : settings.init;
  return {
    ...settings,
    baseUrl: undefined,
    query: undefined,
    defaultQuery: '',
    headers: {},
    init: withoutCookies,
  };
}
