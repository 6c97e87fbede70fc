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
import type { TusOptions } from '../upload-state.js';
import { ChunkSize } from './chunk-size.js';
import { creationHeaders, missingHeader } from './headers.js';
import { FailedRequest, TusClient } from './tus-client.js';
import type { UploadLog } from './upload-log.js';

interface UploadPlan extends TusOptions {
  /** What was asked for. It is never sent itself. */
  readonly call: Call<ClientSettings>;
  readonly path: string;
  readonly body: Blob;
  readonly onStart: ((url: string) => unknown) | undefined;
}

const NOT_STARTED_AGAIN = 'The server may have finished the upload, so it was not started again';
const FINISHING_FAILED = "That was the last chunk, and the server's finishing step may have failed";

const onStartFailure = failingAs(RequestError, 'sent no bytes, because onStart threw');

/** Takes one upload as far as it can go, and has the server finish it at most once. */
export class TusUpload {
  readonly #plan: UploadPlan;
  readonly #log: UploadLog;
  readonly #tus: TusClient;
  readonly #resumes: Resumes;
  readonly #chunkSize: ChunkSize;
  #reportedBytes = 0;

  constructor(plan: UploadPlan, log: UploadLog) {
    this.#plan = plan;
    this.#log = log;
    this.#tus = new TusClient(plan.call, log.entry?.guard);
    this.#resumes = new Resumes(plan.call, { ...plan.call.limits, endsAt: Infinity });
    this.#chunkSize = new ChunkSize(plan.chunkSize);
  }

  async run(): Promise<Report> {
    const log = this.#log;
    for (let restarts = 0; ; restarts++) {
      try {
        const url = savedUrl(await this.#finish());
        return this.#report({ success: { data: { url }, head: headOf({ status: 204, url }) } });
      } catch (failure) {
        if (!(failure instanceof Failure)) throw failure;
        const { isGone, verdict, held } = failure as Partial<FailedRequest>;
        const mustStartAgain = !log.deadEnd && (isGone || !log.state.url);
        if (mustStartAgain && log.state.lastChunk !== 'not-applied')
          log.giveUp('unconfirmed', failure, NOT_STARTED_AGAIN);
        if (log.deadEnd || !isGone || restarts > this.#plan.call.settings.retry.limit)
          return this.#report({ failure, verdict, held });
        log.state = { lastChunk: 'not-applied' };
      }
    }
  }

  /** Resolves to the URL of the finished upload. */
  async #finish(): Promise<URL> {
    const saved = this.#log.state.url;
    const url = saved ? this.#allowedUrl(saved, this.#plan.call.url.href) : await this.#create();
    if (this.#log.state.lastChunk === 'applied') return url;
    await this.#sendFrom(url, saved ? await this.#askOffset(url) : 0);
    await this.#log.save({ lastChunk: 'applied' });
    this.#reportProgress(this.#plan.body.size);
    return url;
  }

  async #create(): Promise<URL> {
    const { call, path, body, metadata, onStart } = this.#plan;
    if (this.#log.state.lastChunk !== 'not-applied')
      throw new Failure(RequestError, 'got no URL for its empty file');
    const isEmpty = body.size === 0;
    const create = () => this.#tus.create(path, creationHeaders(body.size, metadata), isEmpty);
    const head = await (isEmpty ? this.#log.sendLastChunk(create) : create());
    const location = head.header('location');
    if (!location) throw missingHeader(head.status, 'Location');
    const url = this.#allowedUrl(location, head.url);
    await this.#log.save({ url: savedUrl(url), lastChunk: isEmpty ? 'applied' : 'not-applied' });
    const limits = createLimits(call.settings.signal, 'deadline', call.settings.deadline);
    await within(limits, (async () => onStart?.(savedUrl(url)))(), onStartFailure);
    this.#reportedBytes = 0;
    return url;
  }

  #allowedUrl(reference: string, base: string): URL {
    const { call, origins = [] } = this.#plan;
    try {
      return urlOnOrigins([call.url, ...origins], reference, base);
    } catch (failure) {
      throw this.#log.giveUp('rejected', failure as Failure, 'To allow another origin, list it in origins');
    }
  }

  async #sendFrom(url: URL, offset: number): Promise<void> {
    const { body } = this.#plan;
    // A server that keeps losing bytes makes no progress by taking them again.
    let furthest = offset;
    while (offset < body.size) {
      const start = offset;
      const chunk = body.slice(start, start + this.#chunkSize.bytes);
      const append = () => this.#tus.append(url, start, chunk, (sent) => this.#reportProgress(start + sent));
      let toWaitAfter: FailedRequest | undefined;
      try {
        offset = await (start + chunk.size === body.size ? this.#log.sendLastChunk(append) : append());
      } catch (failed) {
        if (!(failed instanceof FailedRequest)) throw failed;
        toWaitAfter = await this.#prepareResume(url, failed, chunk.size);
        offset = await this.#askOffset(url, failed);
      }
      const hasShrunk = this.#chunkSize.recordChunk(
        chunk.size,
        isBreak(toWaitAfter?.error) && offset <= start,
      );
      if (offset > furthest || hasShrunk) this.#resumes.recordProgress();
      furthest = Math.max(furthest, offset);
      if (toWaitAfter && offset < body.size) await this.#wait(toWaitAfter);
    }
  }

  /**
   * Takes in the failure of a chunk of `bytes`. Resolves to it if a backoff is still due.
   * @throws `failed` if the upload must not resume.
   */
  async #prepareResume(url: URL, failed: FailedRequest, bytes: number): Promise<FailedRequest | undefined> {
    const { error, status, verdict } = failed;
    if (status === 413 && this.#chunkSize.recordTooLarge(bytes)) return undefined;
    const isTransient = verdict?.diagnosis === 'transient' || verdict?.diagnosis === 'limited';
    if (status ? !isTransient : !this.#resumes.allows(error)) {
      // Only the offset shows whether a rejection came from the finishing step. Either way, it is the error.
      if (this.#log.state.rejectedWith) await this.#askOffset(url, failed).catch(ignore);
      throw failed;
    }
    if (verdict?.askedMs === undefined) return failed;
    // A server that asks for a wait gets no request until then. An entry waits in its store.
    if (this.#log.entry && verdict.askedMs > 0) throw failed;
    await this.#wait(failed);
    return undefined;
  }

  /** @throws Failure if the server rejected the last chunk, and yet may have run its finishing step. */
  async #askOffset(url: URL, failed?: FailedRequest): Promise<number> {
    const { call, body } = this.#plan;
    const status = this.#log.state.rejectedWith;
    const offset = await this.#tus.askOffset(url, body.size).catch((asking) => {
      // A finishing step may move or delete the upload before it fails.
      const wasRemoved = status && failed && !failed.isGone && asking.isGone && asking.status !== status;
      return wasRemoved ? body.size : Promise.reject(asking);
    });
    if (!status) return offset;
    await this.#log.save(offset < body.size ? { rejectedWith: undefined } : { lastChunk: 'unknown' });
    if (offset < body.size) return offset;
    const source = { toProblem: undefined, request: call.request, credentials: undefined };
    const rejection = failed ?? readProblem(headOf({ status, url: url.href }), undefined, source, Date.now());
    throw this.#log.giveUp(status < 500 ? 'rejected' : 'unconfirmed', rejection, FINISHING_FAILED);
  }

  async #wait(failed: FailedRequest): Promise<void> {
    const terms = { askedMs: failed.verdict?.askedMs, timeLeftMs: this.#plan.call.settings.deadline };
    if (!(await this.#resumes.wait(failed.error, terms))) throw failed;
  }

  #report(ending: Pick<Report, 'success' | 'failure' | 'verdict' | 'held'>): Report {
    const { state, deadEnd } = this.#log;
    const { findings } = new Ledger(storedHistory(state.lastChunk));
    return { ...findings, ...ending, attempts: this.#tus.attempts, key: undefined, deadEnd };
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
