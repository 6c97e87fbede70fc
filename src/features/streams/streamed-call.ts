import * as is from '../../base/checks.js';
import { NetworkError, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { randomId } from '../../base/ids.js';
import { createLimits } from '../../base/limits.js';
import { ignore } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import { FIRST_USE, Ledger } from '../../core/outcome/ledger.js';
import { errorOf } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import type { ResponseHead } from '../../http/transport.js';
import { keyTimeLeftMs } from '../../policy/key-age.js';
import { retentionOf } from '../keys/options.js';
import { planKey } from '../keys/plan.js';
import type { CallOptions, ClientSettings } from '../options.js';
import { run } from '../run.js';
import { withCoverage } from '../writes/reconciler.js';
import { type AnyClient, failureOf, headOf, settingsFor } from './client.js';
import { Resumes } from './resumes.js';

/** A call's options. The body is always read as a stream. */
export interface StreamOptions extends Omit<CallOptions, 'as' | 'schema'> {
  /** @default 'GET' */
  method?: string | undefined;
}

/**
 * A request whose response is read as a stream, and which may be sent again to resume after a break. Each
 * connection is an ordinary call. A reader passes whatever it catches to `fail`.
 */
export class StreamedCall {
  /** What was asked for. Each connection sends a copy, and has its own `deadline` up to its headers. */
  readonly call: Call<ClientSettings>;
  readonly resumes: Resumes;

  readonly #closer = new AbortController();
  readonly #ledger = new Ledger(FIRST_USE);
  readonly #startedAt = Date.now();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #key: string | undefined;
  #attempts = 0;

  /** @throws TypeError that names the option at fault. */
  constructor(api: AnyClient, path: string | URL, options: StreamOptions) {
    const { method = 'GET', ...rest } = options;
    if ((rest as CallOptions).as) is.refuse('as is not an option here: the body is read as a stream.');
    const settings = settingsFor(api, { ...rest, as: 'stream' });
    const call = createCall({ ...settings, signal: [...settings.signal, this.#closer.signal] }, method, path);
    this.call = { ...call, limits: { ...call.limits, endsAt: Infinity } };
    this.resumes = new Resumes(this.call);
  }

  /** Connects. `headers` override the caller's. */
  async open(headers: HeaderChanges, changes?: Partial<ClientSettings>): Promise<ResponseHead> {
    const { writes } = this.call;
    this.disconnect();
    const result = await run(connectionOf(this.call, headers, changes)).catch((error) => {
      if (!writes || !this.#attempts || !(error instanceof RequestError)) throw error;
      // A later call does not know that the first one's write was applied.
      this.#attempts += error.attempts;
      throw failureOf(error, 'lost its connection, and could not reconnect');
    });
    if (this.#attempts) this.resumes.withoutProgress += Math.max(0, result.attempts - 1);
    this.#attempts += result.attempts;
    this.#key ??= result.idempotencyKey;
    if (writes) this.#ledger.recordSuccess(result.status);
    this.#reader = (result.data as ReadableStream<Uint8Array> | undefined)?.getReader();
    // A response with no body must not look like an empty file or list.
    if (result.status >= 300) throw new Failure(RequestError, `got ${result.status}, and so no body`);
    return headOf(result);
  }

  /** The next chunk of the current connection, or `undefined` at its end. @throws RequestError */
  async read(): Promise<Uint8Array | undefined> {
    return (await this.#reader?.read())?.value;
  }

  /**
   * Connects again after a break, once that is due.
   * @throws `broken`, if the request must not be repeated or the retries are used up.
   */
  async reopen(broken: unknown, headers: HeaderChanges, askedMs?: number): Promise<ResponseHead> {
    const { call, resumes } = this;
    this.disconnect();
    if (!resumes.allows(broken) || !(await resumes.wait(broken, this.#repeatableForMs(), askedMs)))
      throw broken;
    // The machine may have slept through the wait.
    const timeLeftMs = this.#repeatableForMs();
    if (timeLeftMs <= 0) throw broken;
    const { retry, deadline } = call.settings;
    // An intent or the caller's own key is already in the settings. Any other key would be generated again.
    const { source } = planKey(call);
    return this.open(headers, {
      ...((source === 'client' || source === 'server') && { idempotencyKey: this.#key }),
      retry: { ...retry, limit: retry.limit - resumes.withoutProgress },
      deadline: Math.min(deadline, timeLeftMs),
    });
  }

  /** Ends the current connection. */
  disconnect(): void {
    this.#reader?.cancel().catch(ignore);
  }

  /** Ends the whole stream, also while it waits for a connection. */
  close(): void {
    this.#closer.abort();
  }

  /** Closes the stream, and throws its error. */
  fail(thrown: unknown): never {
    this.close();
    throw thrown instanceof Failure ? this.#errorOf(thrown) : thrown;
  }

  /** The break of a body whose content shows that it is truncated. */
  truncationError(where: string): RequestError {
    return this.#errorOf(new Failure(NetworkError, `was truncated ${where}`));
  }

  /** The outcome is that of all connections together. */
  #errorOf(failure: Failure): RequestError {
    const { outcome } = this.#ledger.findings;
    return errorOf(this.call, { attempts: this.#attempts, outcome, key: this.#key }, failure);
  }

  /** For how much longer the request may be sent again. */
  #repeatableForMs(): number {
    const { idempotent, writes, request, settings } = withCoverage(this.call);
    if (isStream(request.body.payload)) return 0;
    if (!writes || idempotent) return Infinity;
    const age = { idempotent, firstUsedAt: this.#startedAt, retentionMs: retentionOf(settings) };
    return this.#key ? keyTimeLeftMs(age, Date.now()) : 0;
  }
}

/** A new call with the request that `call` froze, so that the caller's later changes reach no connection. */
function connectionOf(
  call: Call<ClientSettings>,
  headers: HeaderChanges,
  changes?: Partial<ClientSettings>,
): Call<ClientSettings> {
  const id = randomId();
  const settings = { ...call.settings, ...changes };
  const limits = createLimits(settings.signal, 'deadline', settings.deadline);
  const request = { ...call.request, headers: { ...call.request.headers, ...headers } };
  return { ...call, id: () => id, context: { ...call.context }, settings, limits, request };
}
