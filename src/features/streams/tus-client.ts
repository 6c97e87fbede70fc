import { NetworkError, ProblemError, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { onAbort } from '../../base/limits.js';
import type { Call } from '../../core/call/call.js';
import type { Result } from '../../core/call/hooks.js';
import { errorOf } from '../../core/outcome/report.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import type { ByteCount } from '../../http/transport.js';
import type { CallOptions } from '../options.js';
import { asPath, headOf, type Requester, urlOnOrigin } from './client.js';
import { IdleTimer } from './part/idle.js';
import { chunkHeaders, mayPass, missingHeader, offsetOf, resumeOffsetOf, TUS_HEADERS } from './tus.js';

/**
 * The three requests of tus, each an ordinary call of the client. None can do harm twice: a second creation
 * leaves an empty upload behind, and a chunk is taken only at its own offset. So they are made as `safe`
 * calls, which get no key and are never reconciled.
 */
export class TusClient {
  attempts = 0;

  readonly #api: Requester;
  readonly #call: Call;
  readonly #options: CallOptions;

  /** `call` is the upload as it was asked for, with the `options` that each request takes. */
  constructor(api: Requester, call: Call, { signal, ...options }: CallOptions) {
    this.#api = api.extend({ signal });
    this.#call = call;
    this.#options = { ...options, params: undefined, safe: true, as: 'bytes' };
  }

  /** Resolves to the URL of a new upload. */
  async create(path: string, headers: HeaderChanges): Promise<URL> {
    const { url, settings } = this.#call;
    const created = await this.#request('POST', path, headers, { params: settings.params });
    const location = created.headers.get('location');
    if (!location) throw missingHeader(created.status, 'Location');
    return urlOnOrigin(url.origin, location, created.url);
  }

  /** Resolves to how much the server has of a body of `size` bytes. */
  async askOffset(url: URL, size: number): Promise<number> {
    const { retry } = this.#call.settings;
    // The request that was cut may still hold the upload's lock.
    const when = (error: RequestError): boolean | undefined =>
      retry.when?.(error) ?? (error instanceof ProblemError ? mayPass(error) : undefined);
    const result = await this.#request('HEAD', asPath(url), TUS_HEADERS, { retry: { ...retry, when } });
    return resumeOffsetOf(headOf(result), size);
  }

  /** Sends a chunk once, and resolves to the server's new offset. */
  async append(
    url: URL,
    offset: number,
    chunk: Blob,
    onProgress: (sent: ByteCount) => void,
  ): Promise<number> {
    const { idleTimeout, onUploadProgress, redirect = 'manual' } = this.#call.settings;
    // Where nothing reports progress, a slow chunk is taken for a stalled one. That only costs a resume.
    const idle = new IdleTimer(idleTimeout.ms);
    const stall = new AbortController();
    onAbort([idle], (reason) => stall.abort(reason));
    idle.restart();
    const result = await this.#request('PATCH', asPath(url), chunkHeaders(offset), {
      body: chunk,
      retry: false,
      // A safe call would follow a redirect to any origin, with its body.
      redirect,
      signal: stall.signal,
      onUploadProgress:
        onUploadProgress &&
        ((sent) => {
          idle.restart();
          onProgress(sent);
        }),
    }).finally(() => idle.stop());
    const next = offsetOf(headOf(result));
    if (next > offset && next <= offset + chunk.size) return next;
    // As after a cut, only a HEAD can tell what became of the chunk.
    const message = `sent ${chunk.size} bytes from ${offset}, and was answered with the offset ${next}`;
    const request = { ...this.#call, method: 'PATCH', url, writes: false };
    throw errorOf(
      request,
      { attempts: 1, outcome: 'unknown', key: undefined },
      new Failure(NetworkError, message),
    );
  }

  async #request(method: string, path: string, own: HeaderChanges, changes?: CallOptions): Promise<Result> {
    const headers = { ...this.#call.settings.headers, ...own };
    try {
      const result = await this.#api.request(method, path, { ...this.#options, ...changes, headers });
      this.attempts += result.attempts;
      return result;
    } catch (error) {
      if (error instanceof RequestError) this.attempts += error.attempts;
      throw error;
    }
  }
}
