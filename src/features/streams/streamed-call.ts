import * as is from '../../base/checks.js';
import { AbortError, NetworkError, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Limits } from '../../base/limits.js';
import { ignore } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import type { Result } from '../../core/call/hooks.js';
import { applyOptions } from '../../core/options/settings.js';
import { FIRST_USE, Ledger } from '../../core/outcome/ledger.js';
import { errorOf } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import { namesIn, unsetting, withQuery } from '../../http/request/query.js';
import { repeatableForMs } from '../../policy/resume.js';
import { retentionOf } from '../keys/options.js';
import { planKey } from '../keys/plan.js';
import { type CallOptions, type ClientSettings, settingsOf } from '../options.js';
import { withCoverage } from '../writes/reconciler.js';
import { type AnyClient, failureOf, type Requester, requesterOf } from './client.js';
import { Resumes } from './resumes.js';
import { maxItemBytesOf } from './size-limit.js';

/** A call's options. The body is always read as a stream. */
export interface StreamOptions extends Omit<CallOptions, 'as' | 'schema'> {
  /** @default 'GET' */
  method?: string | undefined;
}

/**
 * A request whose response is read as a stream, and which may be sent again to resume after a break. Each
 * connection is an ordinary call of the client.
 */
export class StreamedCall {
  /** What was asked for. It is never sent itself. */
  readonly call: Call<ClientSettings>;
  /** The signals, with no time limit: `deadline` is for each connection, up to its headers. */
  readonly limits: Limits;
  /** The limit for one event or line. */
  readonly maxItemBytes: number;

  readonly #api: Requester;
  readonly #path: string;
  readonly #options: CallOptions;
  readonly #closer = new AbortController();
  readonly #ledger = new Ledger(FIRST_USE);
  readonly #resumes: Resumes;
  readonly #startedAt = Date.now();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #key: string | undefined;
  #attempts = 0;

  /** @throws TypeError that names the option at fault. */
  constructor(api: AnyClient, path: string | URL, options: StreamOptions) {
    is.check('options', options, is.object);
    const { method = 'GET', ...rest } = options;
    if ((rest as CallOptions).as) is.refuse('as is not an option here: the body is read as a stream.');
    const client = requesterOf(api);
    this.call = createCall(applyOptions(settingsOf(client), { ...rest, as: 'stream' }), method, path);
    const { limits, settings } = this.call;
    this.limits = { ...limits, signals: [...limits.signals, this.#closer.signal], endsAt: Infinity };
    this.#api = client.extend({ signal: this.#closer.signal });
    this.maxItemBytes = maxItemBytesOf(settings, rest);
    this.#resumes = new Resumes(this.call, this.limits);
    this.#path = withQuery(`${path}`, settings.query, settings.arrayFormat);
    this.#options = { ...rest, ...frozenOptions(this.call), as: 'stream' };
  }

  /** The Accept header to send: the caller's own, or else `type`. */
  accepting(type: string): HeaderChanges {
    return { accept: this.call.request.headers.accept ?? type };
  }

  /** The next chunk of the current connection, or `undefined` at its end. @throws RequestError */
  async read(): Promise<Uint8Array | undefined> {
    return (await this.#reader?.read())?.value;
  }

  /** The current connection has made progress, so `retry.limit` counts from here. */
  recordProgress(): void {
    this.#resumes.recordProgress();
  }

  /**
   * Connects again after a break, once that is due.
   * @throws `broken`, if the request must not be repeated or the retries are used up.
   */
  async reopen(broken: unknown, headers: HeaderChanges, askedMs?: number): Promise<Result> {
    const resumes = this.#resumes;
    if (!resumes.allows(broken)) throw broken;
    this.#reader?.cancel().catch(ignore);
    const isDue = await resumes
      .wait(broken, { askedMs, timeLeftMs: this.#repeatableForMs() })
      .catch((failure) => this.fail(failure));

    // The machine may have slept through the wait.
    const timeLeftMs = this.#repeatableForMs();
    if (!isDue || timeLeftMs <= 0) throw broken;
    const { retry, deadline } = this.call.settings;
    const result = await this.open(headers, {
      ...this.#sameKey(),
      retry: { ...retry, limit: resumes.left },
      deadline: Math.min(deadline, timeLeftMs),
    });
    resumes.recordRetries(Math.max(0, result.attempts - 1));
    return result;
  }

  /** Ends the connection, or the wait for one. */
  close(): void {
    this.#closer.abort();
  }

  /** Turns a failure into the error of the whole stream, whose outcome is that of all its connections. */
  errorOf(failure: Failure): RequestError {
    const { outcome } = this.#ledger.findings;
    return errorOf(this.call, { attempts: this.#attempts, outcome, key: this.#key }, failure);
  }

  fail(failure: Failure): never {
    throw this.errorOf(failure);
  }

  /** For a body whose content shows that it is truncated. */
  truncationError(where: string): RequestError {
    return this.errorOf(new Failure(NetworkError, `was truncated ${where}`));
  }

  isAborted(): boolean {
    return this.call.limits.signals.some((signal) => signal.aborted);
  }

  /** @throws AbortError, so that what was read ahead is not yielded after an abort. */
  checkSignals(): void {
    for (const { aborted, reason } of this.call.limits.signals) {
      if (aborted) this.fail(new Failure(AbortError, 'was aborted', { cause: reason }));
    }
  }

  /** Connects. `headers` override the caller's. */
  async open(headers: HeaderChanges, changes?: CallOptions): Promise<Result> {
    const { method, writes } = this.call;
    this.#reader?.cancel().catch(ignore);
    const options = { ...this.#options, ...changes, headers: { ...this.#options.headers, ...headers } };
    const result = await this.#api.request(method, this.#path, options).catch((error) => {
      // A later call does not know that the first one's write was applied.
      if (!writes || !this.#attempts || !(error instanceof RequestError)) throw error;
      this.#attempts += error.attempts;
      return this.fail(failureOf(error, 'lost its connection, and could not reconnect'));
    });
    this.#attempts += result.attempts;
    this.#key ??= result.idempotencyKey;
    if (writes) this.#ledger.recordSuccess(result.status);
    this.#reader = (result.data as ReadableStream<Uint8Array> | undefined)?.getReader();
    // A response with no body must not look like an empty file or list.
    if (result.status >= 300) this.fail(new Failure(RequestError, `got ${result.status}, and so no body`));
    return result;
  }

  #repeatableForMs(): number {
    const { idempotent, writes, request, settings } = withCoverage(this.call);
    if (isStream(request.body.payload)) return 0;
    const age = { idempotent, firstUsedAt: this.#startedAt, retentionMs: retentionOf(settings) };
    return repeatableForMs({ ...age, writes, keyed: !!this.#key }, Date.now());
  }

  /** An intent or the caller's own key is already in the options. Any other key would be generated again. */
  #sameKey(): CallOptions {
    const { source } = planKey(this.call);
    return source === 'client' || source === 'server' ? { idempotencyKey: this.#key } : {};
  }
}

/** The request as it is now, so that nothing the caller changes later reaches another connection. */
function frozenOptions({ settings, request }: Call): CallOptions {
  const { json, params, headers } = settings;
  const { payload, type } = request.body;
  // The query is in the path by now.
  const target = { params: params && { ...params }, query: unsetting(namesIn(settings.query)) };
  if (json !== undefined) return { ...target, headers, stringifyJson: () => payload as string };
  if (payload === undefined) return { ...target, headers };
  return { ...target, headers: { 'content-type': type, ...headers }, form: undefined, body: payload };
}
