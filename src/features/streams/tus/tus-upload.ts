import { RequestError } from '../../../base/errors.js';
import { Failure, failingAs } from '../../../base/failure.js';
import { createLimits, within } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import type { Call } from '../../../core/call/call.js';
import { Ledger, storedHistory } from '../../../core/outcome/ledger.js';
import type { Report } from '../../../core/outcome/report.js';
import { savedUrl } from '../../../http/request/url.js';
import { readProblem } from '../../../http/response/problem.js';
import type { ClientSettings } from '../../options.js';
import { headOf, urlOnOrigins } from '../client.js';
import { reportProgress } from '../part/progress.js';
import { isBreak, Resumes } from '../resumes.js';
import type { TusOptions, UploadEntry, UploadState } from '../upload-state.js';
import { FailedRequest, TusClient } from './tus-client.js';

interface UploadPlan extends TusOptions {
  /** What was asked for. It is never sent itself. */
  readonly call: Call<ClientSettings>;
  readonly path: string;
  readonly body: Blob;
  readonly onStart: ((url: string) => unknown) | undefined;
  readonly entry: UploadEntry | undefined;
}

const FIRST_CHUNK_BYTES = 16 * 2 ** 20;
/** A 413 for a chunk this small is not about its size. */
const SMALLEST_CHUNK_BYTES = 2 ** 10;
/** A break may have other causes than size, so breaks shrink the chunks no further than this. */
const SMALLEST_BYTES_AFTER_BREAKS = 2 ** 18;
/** A reset or CORS can hide a 413. Fewer breaks are ordinary bad luck, and some servers reject small chunks. */
const BREAKS_BEFORE_SHRINKING = 3;

const NOT_STARTED_AGAIN = 'The server may have finished the upload, so it was not started again';
const FINISHING_FAILED = "That was the last chunk, and the server's finishing step may have failed";

/** Takes one upload as far as it can go, and has the server finish it at most once. */
export class TusUpload {
  readonly #plan: UploadPlan;
  readonly #tus: TusClient;
  readonly #resumes: Resumes;
  #state: UploadState;
  #chunkBytes: number;
  #reportedBytes = 0;
  /** Set once no later attempt can change how the upload ends. */
  #deadEnd: Report['deadEnd'];

  constructor(plan: UploadPlan, state: UploadState) {
    this.#plan = plan;
    this.#tus = new TusClient(plan.call, plan.entry?.guard);
    this.#resumes = new Resumes(plan.call);
    this.#state = state;
    this.#chunkBytes = plan.chunkSize ?? FIRST_CHUNK_BYTES;
  }

  async run(): Promise<Report> {
    for (let restarts = 0; ; restarts++) {
      try {
        const url = savedUrl(await this.#finish());
        return this.#report({ success: { data: { url }, head: headOf({ status: 204, url }) } });
      } catch (failure) {
        if (!(failure instanceof Failure)) throw failure;
        const { isGone, verdict, held } = failure as Partial<FailedRequest>;
        const mustStartAgain = !this.#deadEnd && (isGone || !this.#state.url);
        if (mustStartAgain && this.#state.lastChunk !== 'not-applied')
          this.#giveUp('unconfirmed', failure, NOT_STARTED_AGAIN);
        if (this.#deadEnd || !isGone || restarts > this.#plan.call.settings.retry.limit)
          return this.#report({ failure, verdict, held });
        this.#state = { lastChunk: 'not-applied' };
      }
    }
  }

  /** Resolves to the URL of the finished upload. */
  async #finish(): Promise<URL> {
    const saved = this.#state.url;
    const url = saved ? this.#allowedUrl(saved, this.#plan.call.url.href) : await this.#create();
    if (this.#state.lastChunk === 'applied') return url;
    await this.#sendFrom(url, saved ? await this.#askOffset(url) : 0);
    await this.#save({ lastChunk: 'applied' });
    this.#reportProgress(this.#plan.body.size);
    return url;
  }

  async #create(): Promise<URL> {
    const { call, path, body, metadata, onStart } = this.#plan;
    if (this.#state.lastChunk !== 'not-applied')
      throw new Failure(RequestError, 'got no URL for its empty file');
    const isEmpty = body.size === 0;
    const create = () => this.#tus.create(path, body.size, metadata);
    const url = this.#allowedUrl(...(await (isEmpty ? this.#sendLastChunk(create) : create())));
    await this.#save({ url: savedUrl(url), lastChunk: isEmpty ? 'applied' : 'not-applied' });
    const limits = createLimits(call.settings.signal, 'deadline', call.settings.deadline);
    const starting = (async () => onStart?.(savedUrl(url)))();
    await within(limits, starting, failingAs(RequestError, 'sent no bytes, because onStart threw'));
    this.#reportedBytes = 0;
    return url;
  }

  #allowedUrl(reference: string, base: string): URL {
    const { call, origins = [] } = this.#plan;
    try {
      return urlOnOrigins([call.url, ...origins], reference, base);
    } catch (failure) {
      throw this.#giveUp('rejected', failure as Failure, 'To allow another origin, list it in origins');
    }
  }

  async #sendFrom(url: URL, offset: number): Promise<void> {
    const { body } = this.#plan;
    // A server that keeps losing bytes makes no progress by taking them again.
    let furthest = offset;
    let breaks = 0;
    while (offset < body.size) {
      const start = offset;
      const chunk = body.slice(start, start + this.#chunkBytes);
      const append = () => this.#tus.append(url, start, chunk, (sent) => this.#reportProgress(start + sent));
      let toWaitAfter: FailedRequest | undefined;
      try {
        offset = await (start + chunk.size === body.size ? this.#sendLastChunk(append) : append());
      } catch (failed) {
        if (!(failed instanceof FailedRequest)) throw failed;
        toWaitAfter = await this.#prepareResume(url, failed, chunk.size);
        offset = await this.#askOffset(url, failed);
      }
      breaks = isBreak(toWaitAfter?.error) && offset <= start ? breaks + 1 : 0;
      const hasShrunk =
        breaks >= BREAKS_BEFORE_SHRINKING && this.#shrink(chunk.size, 4, SMALLEST_BYTES_AFTER_BREAKS);
      if (offset > furthest || hasShrunk) this.#resumes.withoutProgress = 0;
      furthest = Math.max(furthest, offset);
      if (toWaitAfter && offset < body.size) await this.#wait(toWaitAfter);
    }
  }

  /** Sends the request that finishes the upload. Its doubt is stored first, in case the process dies. */
  async #sendLastChunk<Value>(send: () => Promise<Value>): Promise<Value> {
    const before = this.#state.lastChunk;
    await this.#save({ lastChunk: 'unknown' });
    return send().catch(async (failed) => {
      if (!(failed instanceof FailedRequest)) throw failed;
      const { error, isGone, verdict, status } = failed;
      // A request is resent after a 401, and by a browser unseen. The copy may find a finished upload gone.
      const mayBeCopy = isGone && (error.attempts > 1 || verdict?.evidence.maybeCopy);
      const lastChunk = error.outcome === 'not-applied' && !mayBeCopy ? before : 'unknown';
      await this.#save({ lastChunk, rejectedWith: status });
      throw failed;
    });
  }

  /**
   * Takes in the failure of a chunk of `bytes`. Resolves to it if a backoff is still due.
   * @throws `failed` if the upload must not resume.
   */
  async #prepareResume(url: URL, failed: FailedRequest, bytes: number): Promise<FailedRequest | undefined> {
    const { error, status, verdict } = failed;
    if (status === 413 && this.#shrink(bytes, 2, SMALLEST_CHUNK_BYTES)) return undefined;
    const isTransient = verdict?.diagnosis === 'transient' || verdict?.diagnosis === 'limited';
    if (status ? !isTransient : !this.#resumes.allows(error)) {
      // Only the offset shows whether a rejection came from the finishing step. Either way, it is the error.
      if (this.#state.rejectedWith) await this.#askOffset(url, failed).catch(ignore);
      throw failed;
    }
    if (verdict?.askedMs === undefined) return failed;
    // A server that asks for a wait gets no request until then. An entry waits in its store.
    if (this.#plan.entry && verdict.askedMs > 0) throw failed;
    await this.#wait(failed);
    return undefined;
  }

  /** Returns whether later chunks will be smaller than `sentBytes`. */
  #shrink(sentBytes: number, divisor: number, leastBytes: number): boolean {
    if (this.#plan.chunkSize || sentBytes <= leastBytes) return false;
    this.#chunkBytes = Math.max(Math.ceil(sentBytes / divisor), leastBytes);
    return true;
  }

  /** @throws Failure if the server rejected the last chunk, and yet may have run its finishing step. */
  async #askOffset(url: URL, failed?: FailedRequest): Promise<number> {
    const { call, body } = this.#plan;
    const status = this.#state.rejectedWith;
    const offset = await this.#tus.askOffset(url, body.size).catch((asking) => {
      // A finishing step may move or delete the upload before it fails.
      const wasRemoved = status && failed && !failed.isGone && asking.isGone && asking.status !== status;
      return wasRemoved ? body.size : Promise.reject(asking);
    });
    if (!status) return offset;
    await this.#save(offset < body.size ? { rejectedWith: undefined } : { lastChunk: 'unknown' });
    if (offset < body.size) return offset;
    const source = { toProblem: undefined, request: call.request, credentials: undefined };
    const rejection = failed ?? readProblem(headOf({ status, url: url.href }), undefined, source, Date.now());
    throw this.#giveUp(status < 500 ? 'rejected' : 'unconfirmed', rejection, FINISHING_FAILED);
  }

  async #wait(failed: FailedRequest): Promise<void> {
    const { deadline } = this.#plan.call.settings;
    if (!(await this.#resumes.wait(failed.error, deadline, failed.verdict?.askedMs))) throw failed;
  }

  async #save(changes: Partial<UploadState>): Promise<void> {
    this.#state = { ...this.#state, ...changes };
    await this.#plan.entry?.save(this.#state).catch((cause) => {
      throw failingAs(RequestError, 'could not store its progress')(cause);
    });
  }

  /** Appends to a failure why the upload ends with it permanently. */
  #giveUp(deadEnd: Report['deadEnd'], failure: Failure, why: string): Failure {
    this.#deadEnd = deadEnd;
    failure.message += `. ${why}`;
    return failure;
  }

  #report(ending: Pick<Report, 'success' | 'failure' | 'verdict' | 'held'>): Report {
    const { findings } = new Ledger(storedHistory(this.#state.lastChunk));
    return { ...findings, ...ending, attempts: this.#tus.attempts, key: undefined, deadEnd: this.#deadEnd };
  }

  /** Bytes that are sent a second time are not counted again. */
  #reportProgress(bytes: number): void {
    const { call, body } = this.#plan;
    const { onUploadProgress } = call.settings;
    if (!onUploadProgress || bytes <= this.#reportedBytes) return;
    this.#reportedBytes = bytes;
    reportProgress(onUploadProgress, bytes, body.size, call.context);
  }
}
